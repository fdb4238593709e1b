"""Which detector a file is for, where its columns leave no doubt."""

from typing import Final

from pipeline.errors import BadInput
from pipeline.intake.fields import ROLES, Fields
from pipeline.intake.files.reading import InputFile
from pipeline.settings.service import Settings

_DETECTOR_OF_LABEL: Final = {"spam": "spam", "ham": "spam", "fraud": "fraud", "legit": "fraud"}


def choose_detector(file: InputFile, settings: Settings) -> str:
    detectors = {name: one.fields for name, one in settings.detectors.items() if not one.shadow_of}
    names = (
        (list(detectors) if len(detectors) == 1 else None)
        or [name for name, fields in detectors.items() if _has_own_paths(file, fields)]
        or [name for name in _built_in(file) if name in detectors]
    )
    if len(names) == 1:
        return names[0]
    choice = " or ".join(f"--detector {name}" for name in names or detectors)
    raise BadInput(f"the columns of {file.name} do not say what it is for; add {choice}")


def _has_own_paths(file: InputFile, fields: Fields) -> bool:
    own = {path for role in ROLES for path in {*fields.paths(role)} - {*Fields().paths(role)}}
    return bool(own) and own <= file.table.sample.keys()


def _built_in(file: InputFile) -> set[str]:
    roles = file.roles(Fields())
    if file.has(roles.fields, "amount"):
        return {"fraud"}
    if file.has_events(roles.fields):
        return {"spam"}
    words = [file.options.label] if file.options.label else file.table.sample.get(roles.label, [])
    spelt = {str(word).strip().lower() for word in words}
    return {_DETECTOR_OF_LABEL[word] for word in spelt & _DETECTOR_OF_LABEL.keys()}
