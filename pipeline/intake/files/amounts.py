"""Amounts as people write them: $1,234.50, 1.234,50 €, (12.00), 7.46-."""

import re
import unicodedata
from collections.abc import Callable
from typing import Final

from pipeline.intake.faults import Unreadable

_SPACING: Final = str.maketrans("−–", "--", " '’")
_UNIT: Final = r"(?:[A-Z]{3}|[A-Z]{0,2}[$€£¥₹₽₩₺₪₫฿]|kr\.?|zł|Kč|Fr\.?)?"
_AMOUNT: Final = re.compile(rf"([-+(]?){_UNIT}([-(]?)([\d.,]*\d){_UNIT}([-)]?){_UNIT}")
# By decimal mark. Indian grouping has pairs before the last three digits.
_DIGITS: Final = {
    mark: re.compile(rf"(\d*|[1-9]\d{{0,2}}(\{other}\d{{2,3}})*\{other}\d{{3}})(\{mark}\d+)?")
    for mark, other in (".,", ",.")
}


def decimal_marks(text: str) -> str:
    """The decimal marks under which it is an amount: both for 12 and for 1,234."""
    _, digits = _sign_and_digits(text)
    return "".join(mark for mark, form in _DIGITS.items() if digits and form.fullmatch(digits))


def plain_amount(text: str, column_mark: Callable[[], str | None]) -> str:
    """As JSON would spell it. The column's mark is asked for only where it changes the value."""
    sign, digits = _sign_and_digits(text)
    if digits.isdecimal():
        return sign + digits
    marks = [mark for mark, form in _DIGITS.items() if digits and form.fullmatch(digits)]
    if not marks:
        return text
    mark = marks[0] if len(marks) == 1 else column_mark()
    if mark is None:
        doubt = f"{digits} may be thousands or a fraction, and no other amount shows which"
        raise Unreadable("bad_number", f"{doubt}; add --decimal . or --decimal ,")
    return sign + digits.replace("," if mark == "." else ".", "").replace(",", ".")


def _sign_and_digits(text: str) -> tuple[str, str]:
    found = _AMOUNT.fullmatch(unicodedata.normalize("NFKC", text).translate(_SPACING))
    signs = found[1] + found[2] + found[4] if found else ""
    if not found or signs not in ("", "+", "-", "()"):
        return "", ""
    return "-" if signs in ("-", "()") else "", found[3]
