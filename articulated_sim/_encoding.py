"""Text files as editors save them."""

from __future__ import annotations

import json

UNREADABLE = "\N{REPLACEMENT CHARACTER}"


def to_utf8(data: bytes) -> bytes:
    """Return Unicode text as UTF-8 with LF line ends, and `UNREADABLE` for bytes that are not."""
    text = data.decode(json.detect_encoding(data), "replace")
    text = text.lstrip("\ufeff").rstrip("\0\x1a")  # a doubled mark, and the Ctrl-Z of DOS tools
    return text.replace("\r\n", "\n").replace("\r", "\n").encode()
