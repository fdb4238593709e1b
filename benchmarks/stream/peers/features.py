"""The least history that a fraud model needs, as its user would write it: a dict per entity."""

from math import exp, log1p

from benchmarks.stream.peers.job import Event

HOUR = 3600
NAMES = [
    "amount",
    *(
        f"{entity}_{number}"
        for entity in ("user", "terminal", "device")
        for number in ("count", "ratio", "new")
    ),
]


class History:
    def __init__(self) -> None:
        # Per entity: the last time, a fading count, and the usual log amount.
        self.rows: dict[str, list[float]] = {}

    def features(self, event: Event, remember: bool = True) -> list[float]:
        now, amount = event.ts.timestamp(), log1p(event.amount)
        features = [amount]
        for entity in (event.user, event.terminal, event.device):
            if (row := self.rows.get(entity)) is None:
                self.rows[entity] = [now, 1.0, amount]
                features += (0.0, 0.0, 1.0)
                continue
            last, count, usual = row
            if now > last:
                count *= exp((last - now) / HOUR)
            features += (log1p(count), amount - usual, 0.0)
            if remember:
                row[:] = now, count + 1, usual + 0.1 * (amount - usual)
        return features
