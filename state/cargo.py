"""The bytes that go with a script.

Lua hashes every byte that it is given or gets back, which would be most of Redis's work on a busy
stream. So long values go ahead to keys of their own, which expire unless the script adopts them.
"""

import secrets
from typing import Final

from state.store import PAGE_BYTES, Blob, Piece

LONG_BYTES: Final = PAGE_BYTES // 4
# An element of the log is one of these, and then its entry or the names of that entry's parts.
_INLINE, _APART = b".", b"@"


class Cargo:
    def __init__(self) -> None:
        self.blobs: list[bytes] = []  # the script's arguments
        self.ahead: dict[str, Blob] = {}  # by key, after the detector's own prefix

    def add_entry(self, entry: bytes) -> list[str]:
        """The keys of its parts; none for a short one."""
        if len(entry) <= LONG_BYTES:
            self.blobs.append(_INLINE + entry)
            return []
        parts = {
            f"part:{secrets.token_hex(6)}": memoryview(entry)[start : start + PAGE_BYTES]
            for start in range(0, len(entry), PAGE_BYTES)
        }
        self.ahead |= parts
        self.blobs.append(_APART + " ".join(parts).encode())
        return list(parts)

    def add_piece(self, piece: Piece) -> object:
        """The piece as `shelves.lua` takes it."""
        staged = f"staged:{secrets.token_hex(6)}:" if len(piece.rows) > LONG_BYTES else ""
        if staged:
            self.ahead |= {f"{staged}rows": piece.rows, f"{staged}index": piece.entries}
        else:
            self.blobs += bytes(piece.rows), piece.entries
        return {"shelf": piece.shelf, "staged": staged}


def parts_of(element: bytes) -> list[str]:
    """The keys that hold a log element's entry; none where the element holds it."""
    return element[1:].decode().split() if element.startswith(_APART) else []
