"""Who writes what: everyday chat, honest notices, and bursts of spam."""

import functools
import re
from collections.abc import Iterator
from random import Random
from typing import Final

from pipeline.demo import phrases

SYLLABLES: Final = [c + v for c in "bdfghklmnprstvz" for v in ("a", "e", "i", "o", "u", "an", "el")]
VOCABULARY_SIZE: Final = 200_000
SLOT: Final = re.compile(r"<(\w+)>")


def ordinary(random: Random, users: int) -> dict[str, str]:
    roll = random.random()
    if roll < 0.05:
        return _message(random, f"shop{random.randrange(40)}", random.choice(phrases.NOTICES))
    # A few honest people are new, and a few pass on an offer, just as spammers do.
    user = _newcomer(random) if roll < 0.07 else _regular(random, users)
    if random.random() < 0.01:
        return _message(random, user, f"<remark> {random.choice(phrases.NOTICES)}")
    return _message(random, user, random.choice(phrases.CHAT))


def episode(random: Random, users: int) -> Iterator[tuple[float, dict[str, str]]]:
    """One sender's run of one campaign, from a throwaway, a known spammer or a stolen account."""
    (user,) = random.choices(
        [_newcomer(random), f"u{users + random.randrange(60)}", _regular(random, users)], [5, 3, 2]
    )
    campaign = random.choice(phrases.CAMPAIGNS)
    mean_pause = random.choice([3, 20, 120])
    while True:
        # Some spam opens with small talk, and no wording can give that away.
        template = random.choice(phrases.CHAT if random.random() < 0.04 else campaign)
        yield random.expovariate(1 / mean_pause), _message(random, user, template)


def _regular(random: Random, users: int) -> str:
    return f"u{int(users * random.random() ** 1.5)}"


def _newcomer(random: Random) -> str:
    return f"u{random.randrange(10**8, 10**9)}"


def _message(random: Random, user: str, template: str) -> dict[str, str]:
    text = _fill(random, template)
    return {"user": user, "text": text.lower() if random.random() < 0.2 else text}


def _fill(random: Random, template: str) -> str:
    if "<" not in template:
        return template
    parts = list(_parts(template))
    for place in range(1, len(parts), 2):
        parts[place] = _slot(random, parts[place])
    return "".join(parts)


@functools.cache
def _parts(template: str) -> list[str]:
    """Plain text and slot names, by turns."""
    return SLOT.split(template)


def _slot(random: Random, name: str) -> str:
    roll = random.random()
    if choices := phrases.SLOTS.get(name):
        return _fill(random, choices[int(roll * len(choices))])
    if name.startswith("digits"):
        return str(int(10 ** (int(name[-1]) - 1) * (1 + 9 * roll)))
    word = _coin(int(VOCABULARY_SIZE**roll))  # log-uniform ranks follow Zipf's law
    return word.capitalize() if name == "Word" else word


@functools.cache
def _coin(rank: int) -> str:
    """A pronounceable word, standing for the names, places and slang of real traffic."""
    random = Random(rank)
    return "".join(random.choices(SYLLABLES, k=random.randint(2, 4)))
