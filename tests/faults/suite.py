"""Injects faults one after another, each while the workers still recover from the last."""

import sys
import time
from random import Random

from tests.faults.findings import Findings, examine
from tests.faults.rig import running_rig


def run_suite(folder, faults, rounds, events, per_second, seed) -> Findings:
    """Each round has every fault once. The seed fixes their order and the load, not the timing."""
    random, started = Random(seed), time.monotonic()
    plan = [name for _ in range(rounds) for name in random.sample([*faults], len(faults))]
    with running_rig(folder, per_second, seed) as rig:
        for number, name in enumerate(plan, 1):
            due = events * number // (len(plan) + 1)
            rig.wait_for(lambda due=due: rig.load.sent >= due, "the load")
            clock = time.strftime("%H:%M:%S")
            print(f"{clock} {number}/{len(plan)} {name}", file=sys.stderr, flush=True)
            faults[name](rig, random)
        rig.wait_for(lambda: rig.load.sent >= events, "the load")
        rig.settle()
        findings = examine(rig)
    findings.figures |= {"faults": len(plan), "seconds": round(time.monotonic() - started)}
    return findings
