"""Takes card numbers and secrets out of a whole record, whether or not it can be parsed."""

import re
from collections.abc import Collection
from typing import Any, Final

import msgspec

from pipeline.intake.cards import FEWEST_DIGITS, mask_cards
from pipeline.intake.fields import is_secret
from pipeline.limits import NAME_BYTES

# A name and what stands before its value: in JSON, in JSON within a string, in a repr or a form.
_NAME: Final = re.compile(r"""(?<![\w.-])([\w.-]++(?: [\w.-]++)?)[\\"']{0,4}\s{0,8}[:=]\s*+""")
_VALUE: Final = re.compile(
    r"""(\\*+["'])(?:(?!\1)(?:\\.|.))*+\1?|\{[^}]*+}?|\[[^]]*+]?|[^\s,;&}\]]*+""", re.DOTALL
)
_ESCAPE: Final = re.compile(r"(\\u[0-9a-fA-F]{4})")  # its digits are no part of a number


def scrub(value: Any, key: bytes | None, verbatim: Collection[str] = (), path: str = "") -> Any:
    """A JSON value without its card numbers and secrets. Those at `verbatim` paths are no cards."""
    if isinstance(value, dict):
        parent = path and f"{path[-NAME_BYTES:]}."
        return {
            mask_cards(name, key): scrub(member, key, verbatim, parent + name)
            for name, member in value.items()
            if not is_secret(parent + name)
        }
    if isinstance(value, list):
        return [scrub(item, key, verbatim, path) for item in value]
    if path in verbatim:
        return value
    if isinstance(value, str):
        return mask_cards(value, key)
    if isinstance(value, int | float) and value >= 10 ** (FEWEST_DIGITS - 1):
        masked = mask_cards(str(value), key)
        return value if masked == str(value) else masked
    return value


def scrub_bytes(raw: bytes, key: bytes, verbatim: Collection[str] = ()) -> bytes:
    """The same bytes, unless they hold a card number or a secret."""
    try:
        parsed = msgspec.json.decode(raw, type=dict[str, Any])
        scrubbed = scrub(parsed, key, verbatim)
        return raw if scrubbed == parsed else msgspec.json.encode(scrubbed)
    except (ValueError, RecursionError):
        pieces = _ESCAPE.split(_without_secrets(raw.decode("latin-1")))
        return "".join(mask_cards(piece, key) for piece in pieces).encode("latin-1")


def _without_secrets(text: str) -> str:
    pieces, done = [], 0
    for name in _NAME.finditer(text):
        if name.start() >= done and is_secret(name[1]):
            pieces += [text[done : name.end()], "null"]
            value = _VALUE.match(text, name.end())
            done = value.end() if value else name.end()
    return "".join([*pieces, text[done:]])
