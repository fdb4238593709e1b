"""Tells the form of a file from its first bytes, whatever its name."""

import codecs
from contextlib import ExitStack
from pathlib import Path
from typing import Final

from pipeline.errors import BadInput
from pipeline.intake.files import mailboxes
from pipeline.intake.files.delimited import Delimited
from pipeline.intake.files.jsonlines import JsonArray, JsonLines, is_remark
from pipeline.intake.files.options import FileOptions
from pipeline.intake.files.source import Source
from pipeline.intake.files.table import Table, Tell
from pipeline.limits import KIB

_HEAD_BYTES: Final = 64 * KIB
_UTF16_MARKS: Final = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)  # Excel's "Unicode Text"
_NOT_READ: Final = {
    (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"): "is a zip file or a workbook; unpack it, or save as CSV",
    (b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"): "is compressed, and not with gzip; unpack it",
}


def open_table(name: str, options: FileOptions, cleanup: ExitStack, tell: Tell) -> Table:
    if name != "-" and Path(name).is_dir():
        return mailboxes.Mailbox("folder of mail", mailboxes.folder_entries(Path(name)))
    source = Source(name, cleanup)
    head = source.head(_HEAD_BYTES)
    if head.startswith(b"PAR1"):
        from pipeline.intake.files.parquet import Parquet  # pyarrow is slow to import

        return Parquet(source)
    if name.lower().removesuffix(".gz").endswith(".eml"):
        source.unzip()
        return mailboxes.Mailbox("mail", [mailboxes.file_entry(source.path)])
    if head.startswith(b"From "):
        source.unzip()
        box = cleanup.enter_context(mailboxes.open_mbox(source.path))
        return mailboxes.Mailbox("mbox", mailboxes.mbox_entries(box))
    if options.encoding or head.startswith(_UTF16_MARKS):
        source.recode(options.encoding or "utf-16")
        head = source.head(_HEAD_BYTES)
    return _open_text(source, head, options, tell)


def _open_text(source: Source, head: bytes, options: FileOptions, tell: Tell) -> Table:
    for magics, cause in _NOT_READ.items():
        if head.startswith(magics):
            raise BadInput(f"{source.name} {cause}")
    lines = head.removeprefix(codecs.BOM_UTF8).splitlines()[options.skip_lines :]
    starts = [line.lstrip() for line in lines if line.strip()]
    if not starts:
        raise BadInput(f"{source.name} is empty")
    if b"".join(b"".join(starts[:2]).split()).startswith((b"[{", b"[]")):
        return JsonArray(source)
    starts = [line for line in starts if not is_remark(line)] or starts
    # Most lines, so that a bad first one is reported as such.
    if 2 * sum(line.startswith(b"{") for line in starts) > len(starts) or starts[0][:1] == b"{":
        return JsonLines(source, options)
    return Delimited(source, options, tell)
