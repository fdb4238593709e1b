"""Finds events as they were scored, on whichever shelf still has them."""

import numpy as np

from pipeline.learning.catalogue import Catalogue
from pipeline.replica import journal
from pipeline.replica.shelves import Shelves
from scoring.cases import Cases
from scoring.ragged import Array
from state.store import Store


class Archive:
    def __init__(self, store: Store, shelves: Shelves) -> None:
        self._catalogues = [Catalogue(store, shelf) for shelf in shelves.of_events]

    async def follow(self) -> None:
        for catalogue in self._catalogues:
            await catalogue.follow()

    def has(self, ids: Array) -> Array:
        """Whether each was ever indexed. Its row may have left since."""
        found: Array = np.any([catalogue.find(ids) >= 0 for catalogue in self._catalogues], axis=0)
        return found

    async def cases(self, ids: Array) -> list[Cases]:
        """Those that are kept, each once, in no particular order."""
        parts = []
        for catalogue in self._catalogues:
            if len(ids) and (rows := await catalogue.rows(catalogue.find(ids))):
                parts.append(journal.read(rows).cases)
                ids = ids[:0] if len(rows) == len(ids) else lacking(ids, parts[-1:])
        return parts


def lacking(ids: Array, parts: list[Cases]) -> Array:
    """The ids that none of these cases has."""
    for cases in parts:
        ids = ids[~np.isin(ids, cases.facts["id"])]
    return ids
