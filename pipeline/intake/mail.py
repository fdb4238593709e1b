"""A raw RFC 822 mail, as the text that its reader sees and the facts that travel with it."""

import email
import re
from collections.abc import Iterator
from typing import Final

import fast_mail_parser as mime
import msgspec
import webencodings

from pipeline.intake.markup import read_html
from pipeline.limits import MAIL_ATTRIBUTES, MAIL_NESTING, MAIL_PARTS, MAIL_TAGS

# Only these are read, so a header with another filter's or a folder's verdict never is.
_HEADERS: Final = (
    *("from", "reply-to", "return-path", "sender", "to", "cc", "message-id", "in-reply-to"),
    *("list-id", "list-unsubscribe", "precedence", "organization", "x-priority"),
    *("x-mailer", "user-agent", "content-type", "content-transfer-encoding"),
    *("authentication-results", "received-spf"),
)
_ABSENT: Final = [""]
_ADDRESS: Final = re.compile(r"""[^\s<>@(),"]++@[^\s<>@(),"]+""")
_LONGEST_ADDRESS: Final = 320
_FACT_LENGTH: Final = 200
_FACTS_OF_A_KIND: Final = 8
_FILTER_TAG: Final = re.compile(r"^\s*(?:[\[{*]+ ?(?:spam|junk)\b[^\]}*]{0,12}[\]}*]+\s*)+", re.I)
_HOST: Final = re.compile(r"://(?:[^\s/@]{0,256}+@)?([\w.-]{1,253})")
_CHARSET: Final = re.compile(r"""charset\s*=\s*["']?([\w:.-]+)""", re.I | re.A)
_TAG: Final = re.compile(r"""<[a-zA-Z](?:[^>=]++|=\s*+"[^"]*+"|=\s*+'[^']*+'|=)*+""")
_ATTRIBUTE: Final = re.compile(r"""[^\s/=]++(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|\S*+))?""")
_SHORT_HTML: Final = 32_000  # too short for its attributes to slow a parser

_Headers = dict[str, list[str]]  # by name in lower case


class UnreadableMail(ValueError):
    """The mail is past a limit. The message names the limit, and never quotes the mail."""


class Mail(msgspec.Struct, frozen=True):
    text: str  # the subject, then the body
    details: str  # one fact a line, as "name: value"
    sender: str


class _Part(msgspec.Struct, frozen=True):
    content_type: str
    filename: str
    text: str | None  # None for an attachment


def read_mail(raw: str | bytes) -> Mail:
    """Read any mail, however malformed. In a `str`, 8-bit parts count as already decoded."""
    decoded = isinstance(raw, str)
    data = (raw.encode(errors="replace") if isinstance(raw, str) else raw).lstrip()
    if data.startswith(b"From "):  # an mbox's separator
        data = data.partition(b"\n")[2]
    try:
        root = mime.parse_email_tree(data, mode="lazy")
    except mime.MimeStructureError:
        raise UnreadableMail(f"the mail's parts nest more than {MAIL_NESTING} deep") from None
    except mime.ParseError:
        return Mail(data.decode(errors="replace"), "malformed: headers", "")
    headers = _headers_of(root)
    body, facts = _body(_parts(root, headers, data, decoded))
    subject, author = headers.get("subject", _ABSENT)[0], headers.get("from", _ABSENT)[0]
    # A display name may itself look like an address; the real one comes last.
    address = _ADDRESS.search(author[author.rfind("<") + 1 :][:_LONGEST_ADDRESS])
    return Mail(
        text=f"{_FILTER_TAG.sub('', subject)}\n{body}".strip(),
        details="\n".join(
            [fact[:_FACT_LENGTH].replace("\n", " ") for fact in facts + _header_facts(headers)]
        ),
        sender=address[0].lower() if address else "",
    )


def _headers_of(part: mime.PyLazyMimePart) -> _Headers:
    return {name.lower(): values for name, values in part.headers.items()}


def _header_facts(headers: _Headers) -> list[str]:
    # The last relays listed are the nearest to the sender. Their dates say nothing.
    relays = [relay.partition(";")[0] for relay in headers.get("received", [])[-_FACTS_OF_A_KIND:]]
    facts = [f"{name}: {headers[name][0]}" for name in _HEADERS if name in headers]
    return facts + [f"received: {relay}" for relay in relays]


def _parts(root: mime.PyLazyMimePart, headers: _Headers, data: bytes, decoded: bool) -> list[_Part]:
    if root.children:
        _check_size(root)
    try:
        parts = list(_shown_parts(root, headers, decoded))
    except mime.DecodeError:
        parts = list(_damaged_parts(data))
    if parts:
        return parts
    # A multipart whose boundary never appears is shown as plain text.
    body = re.split(rb"\n\r?\n", data, maxsplit=1)[-1].decode(errors="replace")
    return [_Part("text/plain", "", body)]


def _check_size(root: mime.PyLazyMimePart) -> None:
    level, count = [root], 0
    for _ in range(MAIL_NESTING + 1):
        level = [child for part in level for child in part.children]
        count += len(level)
        if count > MAIL_PARTS:
            raise UnreadableMail(f"the mail has more than {MAIL_PARTS:,} parts")
        if not level:
            return
    raise UnreadableMail(f"the mail's parts nest more than {MAIL_NESTING} deep")


def _shown_parts(part: mime.PyLazyMimePart, headers: _Headers, decoded: bool) -> Iterator[_Part]:
    children = part.children
    if part.content_type == "multipart/alternative":
        # A reader is shown the last form that it can display, whatever the others say.
        children = [c for c in children if _is_body(c.content_type) or c.children][-1:] or children
    for child in children:
        yield from _shown_parts(child, _headers_of(child), decoded)
    if children or part.content_type.startswith("multipart/"):
        return
    if not _is_body(part.content_type) or part.disposition == "attachment":
        yield _Part(part.content_type, part.filename, None)
        return
    yield _Part(part.content_type, "", _text_of(part.content or b"", headers, decoded))


def _text_of(content: bytes, headers: _Headers, decoded: bool) -> str:
    transfer = headers.get("content-transfer-encoding", _ABSENT)[0].strip().lower()
    if decoded and transfer not in ("base64", "quoted-printable"):
        return content.decode(errors="replace")
    return _decode(content, headers.get("content-type", _ABSENT)[0])


def _damaged_parts(data: bytes) -> Iterator[_Part]:
    """Mail programs skip stray characters in base64, as the standard library does."""
    for part in email.message_from_bytes(data).walk():
        content, content_type = part.get_payload(decode=True), part.get_content_type()
        if isinstance(content, bytes):
            text = _decode(content, str(part["content-type"])) if _is_body(content_type) else None
            yield _Part(content_type, "", text)


def _is_body(content_type: str) -> bool:
    return content_type in ("text/plain", "text/html")


def _decode(content: bytes, content_type: str) -> str:
    declared = _CHARSET.search(content_type)
    encoding = webencodings.lookup(declared[1]) if declared else None
    return str(webencodings.decode(content, encoding or webencodings.UTF8)[0])


def _body(parts: list[_Part]) -> tuple[str, list[str]]:
    _check_html("".join([part.text or "" for part in parts if part.content_type == "text/html"]))
    texts, links, attachments, hides_text = [], [], [], False
    for part in parts:
        if part.text is None:
            attachments.append(f"attachment: {part.content_type} {part.filename}")
        elif part.content_type == "text/html":
            page = read_html(part.text)
            texts.append(page.text)
            links += page.links
            hides_text |= page.hides_text
        else:
            texts.append(part.text)
    body = "\n".join(texts)
    hosts = list(dict.fromkeys(map(str.lower, _HOST.findall(" ".join((*links, body))))))
    facts = [f"link: {host}" for host in hosts[: 4 * _FACTS_OF_A_KIND]]
    return body, ["hidden: text"] * hides_text + facts + attachments[:_FACTS_OF_A_KIND]


def _check_html(html: str) -> None:
    """An HTML parser takes quadratic time in the depth of tags, and in one tag's attributes."""
    if len(html) < _SHORT_HTML:
        return
    if html.count("<") > MAIL_TAGS:
        raise UnreadableMail(f"the mail's HTML has more than {MAIL_TAGS:,} tags")
    long_tags = (tag for tag in _TAG.findall(html) if len(tag) > MAIL_ATTRIBUTES)
    if any(len(_ATTRIBUTE.findall(tag)) > MAIL_ATTRIBUTES for tag in long_tags):
        raise UnreadableMail(f"a tag in the mail has more than {MAIL_ATTRIBUTES:,} attributes")
