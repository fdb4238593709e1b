"""A whole detector as chunks of bytes: a header, then patches. Each chunk has its checksum."""

import zlib
from collections.abc import Iterable, Iterator
from typing import Final, Literal

import msgspec

from pipeline.detector.detector import Detector
from pipeline.detector.notes import NoteChanges
from pipeline.errors import BadInput
from pipeline.replica import patches
from pipeline.replica.patches import Patch
from pipeline.settings.detector import DetectorSettings
from state.errors import Damaged

_CHECKSUM_BYTES: Final = 4


class Header(msgspec.Struct, frozen=True):
    key: int
    model: Literal["default", "plain"]
    entity_capacity: int
    layout: dict[str, str]
    notes: NoteChanges
    field_names: list[str]


def chunks_of(detector: Detector) -> list[bytes]:
    return list(lazy_chunks_of(detector))


def lazy_chunks_of(detector: Detector) -> Iterator[bytes]:
    """The detector must not change until the last has been taken."""
    settings = detector.settings
    header = Header(
        int(detector.model.key),
        settings.model,
        settings.entity_capacity,
        _layout(detector),
        detector.notes.whole(),
        list(detector.field_names.values()),
    )
    yield _sealed(header)
    yield from map(_sealed, patches.whole(detector.model))


def restore(name: str, settings: DetectorSettings, chunks: Iterator[bytes]) -> Detector:
    """The tables keep the size that they were stored with, whatever the settings say now."""
    try:
        header = msgspec.msgpack.decode(_opened(next(chunks)), type=Header)
        if header.model != settings.model:
            raise BadInput(
                f"the stored model of {name} is {header.model!r}, but the settings say "
                f"{settings.model!r}. Try the other one as a shadow, or run `deciban model reset`"
            )
        capacity = msgspec.convert({"entity_capacity": header.entity_capacity}, DetectorSettings)
        settings = msgspec.structs.replace(settings, entity_capacity=capacity.entity_capacity)
        detector = Detector(name, settings, header.key)
        if header.layout != _layout(detector):
            raise ValueError("its arrays are not those of this release")
        detector.notes.update(header.notes)
        detector.learn_field_names(header.field_names)
        patches.apply(detector.model, _patches(chunks))
    except (ValueError, LookupError, OverflowError, StopIteration) as error:
        raise Damaged(f"the stored model of {name} cannot be read: {error}") from None
    return detector


def _patches(chunks: Iterable[bytes]) -> Iterator[Patch]:
    return (msgspec.msgpack.decode(_opened(chunk), type=Patch) for chunk in chunks)


def _layout(detector: Detector) -> dict[str, str]:
    arrays = patches.arrays_of(detector.model)
    return {name: f"{len(array)} {array.dtype.descr}" for name, array in arrays.items()}


def _sealed(content: Header | Patch) -> bytes:
    encoded = msgspec.msgpack.encode(content)
    return zlib.crc32(encoded).to_bytes(_CHECKSUM_BYTES) + encoded


def _opened(chunk: bytes) -> memoryview:
    content = memoryview(chunk)[_CHECKSUM_BYTES:]
    if zlib.crc32(content).to_bytes(_CHECKSUM_BYTES) != chunk[:_CHECKSUM_BYTES]:
        raise ValueError("a chunk fails its checksum")
    return content
