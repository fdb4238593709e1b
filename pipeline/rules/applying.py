"""Applies a detector's rules to a scored batch. Import it only where there are rules."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.intake.batches import Events
from pipeline.rules.adjustments import Adjustment, force
from pipeline.rules.columns import reader
from pipeline.rules.conditions import parse
from pipeline.settings.rule import Rule
from scoring.cases import DECISIONS, Cases
from scoring.odds import DECIBANS_PER_NAT

_NO = pa.scalar(False)


def apply_rules(
    rules: Sequence[Rule], key: np.uint64, events: Events, cases: Cases
) -> list[Adjustment]:
    """An adjustment for each rule. Of the rules that force a decision, the first has its way."""
    read, adjustments = reader(key, events, cases), []
    for rule in rules:
        holds = pc.coalesce(parse(rule.when).formula(read), _NO)
        if isinstance(holds, pa.Scalar):
            holds = pa.repeat(holds, len(events))
        applies, name = holds.to_numpy(zero_copy_only=False), f'rule "{rule.name}"'
        if rule.decision:
            decision = DECISIONS.index(rule.decision)
            adjustments.append(force(cases.facts, f"{name}: {rule.decision}", applies, decision))
        else:
            term = (rule.decibans or 0) / DECIBANS_PER_NAT
            adjustments.append(Adjustment(name, applies, applies * term))
    return adjustments
