"""The `deciban` command with seeded hash keys, so that a test's scores are the same each run."""

import secrets
from random import Random

from pipeline.commands.main import main


def seed_keys() -> None:
    secrets.randbits = Random(0).getrandbits


if __name__ == "__main__":
    seed_keys()
    main()
