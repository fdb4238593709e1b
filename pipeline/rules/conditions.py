"""A rule's condition: an SQL expression that sqlglot parses and Arrow works out over columns.

Only the operations named here exist. Each reads one event alone and cannot fail on any value, so
no condition reaches a file or the network, stops a batch, or depends on an event's neighbours.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, Final, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import sqlglot
from sqlglot import exp

from pipeline.rules.names import NUMBER, TEXT, TRUTH, Kind, Name, name_of

Read = Callable[[Name, Kind], Any]  # a name's values in one batch, as an Arrow array of that kind
Formula = Callable[[Read], Any]


class Condition(NamedTuple):
    formula: Formula
    names: frozenset[Name]


def _divide(above: Any, below: Any) -> Any:
    return pc.divide(above, pc.if_else(pc.equal(below, 0.0), None, below))


def _remainder(above: Any, below: Any) -> Any:
    return pc.subtract(above, pc.multiply(pc.trunc(_divide(above, below)), below))


def _length(text: Any) -> Any:
    return pc.utf8_length(text).cast(pa.float64())


# Each with the kind that it takes, and the kind that it gives.
_OPERATIONS: Final[dict[type, tuple[Callable[..., Any], Kind, Kind]]] = {
    exp.And: (pc.and_kleene, TRUTH, TRUTH),
    exp.Or: (pc.or_kleene, TRUTH, TRUTH),
    exp.Not: (pc.invert, TRUTH, TRUTH),
    exp.Add: (pc.add, NUMBER, NUMBER),
    exp.Sub: (pc.subtract, NUMBER, NUMBER),
    exp.Mul: (pc.multiply, NUMBER, NUMBER),
    exp.Div: (_divide, NUMBER, NUMBER),
    exp.Mod: (_remainder, NUMBER, NUMBER),
    exp.Neg: (pc.negate, NUMBER, NUMBER),
    exp.Abs: (pc.abs, NUMBER, NUMBER),
    exp.Lower: (pc.utf8_lower, TEXT, TEXT),
    exp.Upper: (pc.utf8_upper, TEXT, TEXT),
    exp.Length: (_length, TEXT, NUMBER),
}
# Each with the kind in which it compares two fields of the record.
_COMPARISONS: Final[dict[type, tuple[Callable[..., Any], Kind]]] = {
    exp.EQ: (pc.equal, TEXT),
    exp.NEQ: (pc.not_equal, TEXT),
    exp.LT: (pc.less, NUMBER),
    exp.LTE: (pc.less_equal, NUMBER),
    exp.GT: (pc.greater, NUMBER),
    exp.GTE: (pc.greater_equal, NUMBER),
}
_SEARCHES: Final[dict[type, Callable[..., Any]]] = {
    exp.Like: pc.match_like,
    exp.ILike: partial(pc.match_like, ignore_case=True),
    exp.RegexpLike: pc.match_substring_regex,  # RE2, whose time is linear in the text
    exp.Contains: pc.match_substring,
    exp.StartsWith: pc.starts_with,
    exp.EndsWith: pc.ends_with,
}
_UNDERSTOOD: Final = {"this", "expression", "expressions", "low", "high", "negate"}
_WORDS: Final = {NUMBER: "a number", TEXT: "text", TRUTH: "true or false"}


@cache
def parse(source: str) -> Condition:
    """Raises ValueError, with what is wrong."""
    names: set[Name] = set()
    try:
        return Condition(_formula(sqlglot.parse_one(source), TRUTH, names), frozenset(names))
    except sqlglot.errors.SqlglotError as error:
        places = [f" near {one['highlight']!r}" for one in getattr(error, "errors", ())]
        raise ValueError(f"its condition is not SQL{''.join(places[:1])}") from None
    except RecursionError:
        raise ValueError("its condition is too long; IN takes a list of any length") from None


def _formula(node: Any, wanted: Kind, names: set[Name]) -> Formula:
    def of(function: Callable[..., Any], kind: Kind, *operands: Any) -> Formula:
        formulas = [_formula(operand, kind, names) for operand in operands]
        return lambda read: function(*[formula(read) for formula in formulas])

    node = node.unnest() if isinstance(node, exp.Paren) else node
    if (kind := _kind_of(node)) not in (None, wanted):
        raise ValueError(f"`{node.sql()}` is {_WORDS[kind]}, where {_WORDS[wanted]} is needed")
    if name := _name_in(node):
        names.add(name)
        return lambda read: read(name, wanted)
    if (value := _constant(node)) is not None:
        scalar = pa.scalar(value)
        return lambda _: scalar
    if any(given and key not in _UNDERSTOOD for key, given in node.args.items()):
        raise _unknown(node)

    operands = [*filter(None, (node.this, node.expression)), *node.expressions]
    match node:
        case _ if type(node) in _OPERATIONS:
            function, takes, _ = _OPERATIONS[type(node)]
            formula = of(function, takes, *operands)
        case _ if type(node) in _COMPARISONS:
            function, otherwise = _COMPARISONS[type(node)]
            formula = of(function, _shared_kind(operands) or otherwise, *operands)
        case _ if type(node) in _SEARCHES:
            formula = of(_search(node), TEXT, node.this)
        case exp.Between():
            operands += [node.args["low"], node.args["high"]]
            formula = of(_is_between, _shared_kind(operands) or NUMBER, *operands)
        case exp.In():
            formula = of(_membership(node), _shared_kind(operands) or TEXT, node.this)
        case exp.Is(expression=exp.Null()):
            formula = of(pc.is_null, _kind_of(node.this) or TEXT, node.this)
        case exp.Is(expression=exp.Boolean()):
            formula = of(lambda *pair: pc.coalesce(pc.equal(*pair), False), TRUTH, *operands)
        case exp.Coalesce():
            formula = of(pc.coalesce, wanted, *operands)
        case _:
            raise _unknown(node)
    return (lambda read: pc.invert(formula(read))) if node.args.get("negate") else formula


def _kind_of(node: Any) -> Kind | None:
    """None for a field of the record, which is read as whatever is needed."""
    if name := _name_in(node):
        return name.kind
    if type(node) in _OPERATIONS:
        return _OPERATIONS[type(node)][2]
    if isinstance(node, exp.Paren | exp.Coalesce):
        return _shared_kind([node.this, *node.expressions])
    if isinstance(node, exp.Literal):
        return TEXT if node.is_string else NUMBER
    if type(node) in (*_COMPARISONS, *_SEARCHES, exp.Between, exp.In, exp.Is, exp.Boolean):
        return TRUTH
    raise _unknown(node)


def _shared_kind(nodes: list[Any]) -> Kind | None:
    return next(filter(None, map(_kind_of, nodes)), None)


def _name_in(node: Any) -> Name | None:
    if not isinstance(node, exp.Column | exp.Dot):
        return None
    parts: list[Any] = []
    while isinstance(node, exp.Dot):
        parts, node = [node.expression, *parts], node.this
    parts = [*(node.parts if isinstance(node, exp.Column) else [node]), *parts]
    if not all(isinstance(part, exp.Identifier) for part in parts):
        raise _unknown(node)
    return name_of(".".join(part.name for part in parts), quoted=parts[0].quoted)


def _constant(node: Any) -> str | float | bool | None:
    if isinstance(node, exp.Boolean):
        return bool(node.this)
    if node.is_string:
        return str(node.this)
    return float(node.to_py()) if node.is_number else None


def _is_between(value: Any, low: Any, high: Any) -> Any:
    return pc.and_kleene(pc.greater_equal(value, low), pc.less_equal(value, high))


def _membership(node: Any) -> Callable[[Any], Any]:
    members = [*map(_constant, node.expressions)]
    kinds = {*map(_kind_of, [node.this, *node.expressions])} - {None}
    if not members or None in members or len(kinds) > 1:
        raise ValueError(f"`{node.sql()}` needs a list of constants, all of the kind it tests")
    options = pc.SetLookupOptions(pa.array(members))
    return lambda value: pc.if_else(pc.is_null(value), None, pc.is_in(value, options=options))


def _search(node: Any) -> Callable[[Any], Any]:
    if not node.expression.is_string:
        raise ValueError(f"`{node.sql()}` needs its pattern in single quotes")
    search = partial(_SEARCHES[type(node)], pattern=node.expression.this)
    search(pa.array(["a"]))  # a wrong pattern raises a ValueError here
    return search


def _unknown(node: Any) -> ValueError:
    advice = "write IS NULL" if isinstance(node, exp.Null) else "docs/rules.md lists what can"
    return ValueError(f"`{node.sql()}` cannot be used in a rule; {advice}")
