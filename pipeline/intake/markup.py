"""HTML as its reader sees it."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Final

import msgspec
from selectolax.lexbor import LexborHTMLParser, LexborNode

_BLOCK: Final = re.compile(
    r"<(?=/?(?:t(?:[dhr]|able)|b(?:r|lockquote)|p(?:re)?|d(?:iv|[dt])|li|h[1-6r]|center)\b)",
    re.I | re.A,
)
_FORMATTING: Final = r"(?:b(?:ig)?|font|[aiu]|s(?:mall|trike|trong)?|code|em|nobr|tt)(?=[\s/>])"
_OPENS_FORMATTING: Final = re.compile(f"<{_FORMATTING}", re.I | re.A)
_CLOSES_FORMATTING: Final = re.compile(f"</{_FORMATTING}", re.I | re.A)
# A parser reopens each unclosed formatting tag in every later block, which is quadratic.
_TAGS_PARSED_AS_WRITTEN: Final = 1_000

_ZERO: Final = r"(?:0+\.?0*|0*\.0\d*)(?![\d.])"
_REMOVED: Final = re.compile(
    rf"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden|opacity\s*:\s*{_ZERO}"
    r"|(?:left|top|text-indent)\s*:\s*-\d{4})",
    re.I,
)
_TINY: Final = re.compile(rf"font-size\s*:\s*(?:{_ZERO}|[12]p[xt])", re.I)
_INK: Final = re.compile(r"(?<![\w-])color\s*:([^;!]*)", re.I)
_PAPER: Final = re.compile(r"background(?:-color|-image)?\s*:([^;!]*)", re.I)
_WHITE: Final = re.compile(r"white|f[a-f]f[a-f]f[a-f]|fff|rgb\(25\d,25\d,25\d\)")
_PLAIN_SELECTOR: Final = re.compile(r"[.#][\w-]+")
_ANCESTORS_SEARCHED: Final = 32
_LONGEST_STYLE: Final = 2_000

_NEVER_SHOWN: Final = frozenset({"style", "script", "title"})
_STYLING: Final = frozenset({"style", "hidden", "color"})
# Within :is(), an element that fits several of these is still found once.
_OF_INTEREST: Final = ":is([href],[src],[style],[color],[bgcolor],[hidden],style,script,title)"

_Attributes = dict[str, str | None]


class Page(msgspec.Struct, frozen=True):
    text: str
    links: list[str]
    hides_text: bool


def read_html(html: str) -> Page:
    if html.count("<") > _TAGS_PARSED_AS_WRITTEN:
        html = _CLOSES_FORMATTING.sub("</span", _OPENS_FORMATTING.sub("<span", html))
    # Only blocks part words: "V<b>ia</b>gra" reads as one.
    tree = LexborHTMLParser(_BLOCK.sub("\n<", html))
    # A search costs a walk of the whole tree, so one search serves every purpose.
    elements = [(node, node.attributes) for node in tree.css(_OF_INTEREST)]
    links: list[str] = []
    removed: set[str] = set()
    papers = {"white", "transparent"}
    for node, attributes in elements:
        if link := attributes.get("href") or (node.tag == "img" and attributes.get("src")):
            links.append(link)
        if ("bgcolor" in attributes or "style" in attributes) and (paper := _paper(attributes)):
            papers.add(paper)
        if node.tag == "style":
            removed.update(_removed_by(node.text()))
    if removed:
        elements = [(node, node.attributes) for node in tree.css("*")]
    hides_text = False
    # Innermost first, so that no node is visited after its ancestor is gone.
    for node, attributes in reversed(elements):
        if node.tag in _NEVER_SHOWN:
            node.decompose(recursive=False)
        elif removed or not _STYLING.isdisjoint(attributes):
            for unseen in _unseen(node, attributes, removed, papers):
                hides_text = hides_text or bool(unseen.text().strip())
                unseen.decompose(recursive=False)
    return Page(" ".join(tree.text().split()), links, hides_text)


def _removed_by(sheet: str) -> Iterator[str]:
    """The classes and ids that a style sheet removes on every screen."""
    for rule in sheet.partition("@media")[0].split("}"):
        selectors, _, style = rule.partition("{")
        if _REMOVED.search(style):
            yield from filter(_PLAIN_SELECTOR.fullmatch, map(str.strip, selectors.split(",")))


def _unseen(
    node: LexborNode, attributes: _Attributes, removed: set[str], papers: set[str]
) -> list[LexborNode]:
    """What the element's own attributes put out of sight."""
    style = attributes.get("style") or ""
    is_removed, is_tiny, ink = _looks(
        style[:_LONGEST_STYLE], (attributes.get("color") or "")[:_LONGEST_STYLE]
    )
    if is_removed or "hidden" in attributes or (removed and _named(node, removed)):
        return [] if node.tag == "html" else [node]
    is_faint = is_tiny or (ink in papers and _blends_in(node, ink))
    return list(_inheriting_text(node)) if is_faint else []


@lru_cache(maxsize=1024)
def _looks(style: str, colour: str) -> tuple[bool, bool, str]:
    return bool(_REMOVED.search(style)), bool(_TINY.search(style)), _colour(_INK, style, colour)


def _named(node: LexborNode, selectors: set[str]) -> bool:
    classes = (node.attrs.get("class") or "").split()
    return f"#{node.id}" in selectors or any(f".{name}" in selectors for name in classes)


def _colour(declaration: re.Pattern[str], style: str, attribute: str | None) -> str:
    declared = declaration.search(style)
    colour = (declared[1] if declared else attribute or "").replace(" ", "").lstrip("#").lower()
    return "white" if _WHITE.fullmatch(colour) else colour


def _paper(attributes: _Attributes) -> str:
    style = attributes.get("style") or ""
    fill = attributes.get("background") or attributes.get("bgcolor")
    return _paper_of(style[:_LONGEST_STYLE], (fill or "")[:_LONGEST_STYLE])


@lru_cache(maxsize=1024)
def _paper_of(style: str, fill: str) -> str:
    return _colour(_PAPER, style, fill)


def _blends_in(node: LexborNode | None, ink: str) -> bool:
    if ink == "transparent":
        return True
    for _ in range(_ANCESTORS_SEARCHED):
        if node is None or not node.is_element_node:
            return ink == "white"
        attributes = node.attributes
        if attributes and (paper := _paper(attributes)):
            return paper == ink
        if "class" in attributes:  # a style sheet may give it any background
            return False
        node = node.parent
    return False


def _inheriting_text(node: LexborNode) -> Iterator[LexborNode]:
    """The text that takes its size and colour from `node`: a child may set its own."""
    pending = [node]
    while pending:
        for child in pending.pop().iter(include_text=True):
            if child.is_text_node:
                yield child
            elif child.is_element_node and not child.attributes:
                pending.append(child)
