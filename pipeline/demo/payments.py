"""Who pays what: customers with habits, and three kinds of fraud."""

import functools
from collections.abc import Iterator
from random import Random
from typing import Any, Final, NamedTuple

Payment = dict[str, Any]
Episode = Iterator[tuple[float, Payment]]

USERS_PER_TERMINAL: Final = 4
COUNTRIES: Final = ("US",) * 6 + ("GB", "DE", "FR", "BR", "IN", "JP")
MINUTE: Final = 60
HOUR: Final = 3600


class Customer(NamedTuple):
    user: str
    usual_amount: float
    terminals: list[str]
    device: str
    country: str


def ordinary(random: Random, users: int) -> Payment:
    """Honest people also travel, change phones, splash out and buy a coffee."""
    payment = _habitual(random, users)
    if random.random() < 0.15:
        payment["terminal"] = _any_terminal(random, users)
    if random.random() < 0.03:
        payment["device"] = _new_device(random)
    if random.random() < 0.03:
        payment["country"] = random.choice(COUNTRIES)
    roll = random.random()
    if roll < 0.02:
        payment["amount"] = round(payment["amount"] * random.uniform(3, 10), 2)
    elif roll < 0.05:
        payment["amount"] = round(random.uniform(0.5, 4), 2)
    return payment


def episode(random: Random, users: int) -> Episode:
    return random.choice([_card_testing, _takeover, _compromised_terminal])(random, users)


def _card_testing(random: Random, users: int) -> Episode:
    """One machine tries stolen cards with tiny amounts, seconds apart."""
    tester = {"terminal": _any_terminal(random, users), "device": _new_device(random)}
    while True:
        amount = round(random.uniform(0.5, 3), 2)
        yield random.uniform(1, 30), _habitual(random, users) | tester | {"amount": amount}


def _takeover(random: Random, users: int) -> Episode:
    """A thief spends from one account, on a device of their own, as fast as they dare."""
    victim = _habitual(random, users)
    thief = victim | {"device": _new_device(random), "country": random.choice(COUNTRIES)}
    while True:
        amount = round(victim["amount"] * random.uniform(1.5, 8), 2)
        spent = {"amount": amount, "terminal": _any_terminal(random, users)}
        yield random.expovariate(1 / (10 * MINUTE)), thief | spent


def _compromised_terminal(random: Random, users: int) -> Episode:
    """For hours one terminal makes charges that look ordinary but for where they come from."""
    terminal = {"terminal": _any_terminal(random, users)}
    while True:
        yield random.expovariate(1 / HOUR), _habitual(random, users) | terminal


def _habitual(random: Random, users: int) -> Payment:
    customer = _customer(int(users * random.random() ** 1.3), users)
    return {
        "user": customer.user,
        "amount": round(customer.usual_amount * random.lognormvariate(0, 0.5), 2),
        "terminal": random.choice(customer.terminals),
        "device": customer.device,
        "country": customer.country,
    }


@functools.lru_cache(maxsize=1 << 17)
def _customer(number: int, users: int) -> Customer:
    random = Random(number)
    return Customer(
        user=f"c{number}",
        usual_amount=random.lognormvariate(3.5, 0.7),
        terminals=[_any_terminal(random, users) for _ in range(random.randint(2, 6))],
        device=_new_device(random),
        country=random.choice(COUNTRIES),
    )


def _any_terminal(random: Random, users: int) -> str:
    return f"pos{random.randrange(1 + users // USERS_PER_TERMINAL)}"


def _new_device(random: Random) -> str:
    return f"d{random.getrandbits(32):08x}"
