import pytest

from pipeline.intake.fields import Fields
from pipeline.intake.files.options import FileOptions
from pipeline.intake.files.reading import open_file
from scoring.ragged import to_strings
from tests.pipeline.intake.reading import KEY, plain


@pytest.fixture
def told():
    return []


@pytest.fixture
def read(tmp_path, told):
    def read(content, name="file", skipped=None, **options):
        path = tmp_path / name
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        with open_file(
            "-" if name == "-" else str(path), FileOptions(**options), told.append
        ) as file:
            file.on_skip = skipped.append if skipped is not None else file.on_skip
            return [
                {**event, "label": label} | ({"kind": kind} if kind else {})
                for rows in file.rows(file.roles(Fields()), KEY, untimed_at=0)
                for event, label, kind in zip(
                    plain(rows.events), rows.labels.tolist(), to_strings(rows.kinds), strict=True
                )
            ]

    return read
