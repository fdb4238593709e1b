"""Where to start reading a partition that the store has no position for."""

from collections.abc import Mapping

from pipeline.stream.admin import Admin, Layout


def first_positions(
    admin: Admin, group: str, layouts: Mapping[str, Layout]
) -> dict[tuple[str, int], int]:
    """The group's checkpoint in Kafka, as after a restore from a backup, or else the start.

    A worker that had not yet seen its topic made again may have left a checkpoint of the old one,
    which would skip records. One that an operator has set names no topic, and is trusted.
    """
    positions = {place: held.start for place, held in admin.offsets(layouts).items()}
    for place, checkpoint in admin.committed(group).items():
        if place in positions and checkpoint.topic_id in ("", layouts[place[0]].id):
            positions[place] = checkpoint.offset
    return positions
