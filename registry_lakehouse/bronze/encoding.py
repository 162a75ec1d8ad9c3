"""The encoding of a register's file or a user's list."""

import chardet

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")


def detect_encoding(start: bytes) -> str | None:
    """Name the codec of a file's first bytes, or give None if they are not text.

    Windows-1252 is the only 8-bit candidate: given Windows-1257 too, chardet reads `Tromsø` as
    `Tromsų`, and `garaaž` as `garaa˛`.
    """
    return chardet.detect(
        _without_stray_bytes(start),
        max_bytes=len(start) + 1,
        include_encodings=(*_UNICODE, "cp1252"),
        no_match_encoding="utf-8",
        compat_names=False,
    )["encoding"]


def _without_stray_bytes(data: bytes) -> bytes:
    """Drop invalid bytes that do not outnumber UTF-8's own, since one makes chardet rule it out."""
    text = data.decode(errors="ignore")
    valid = text.encode()
    return valid if len(data) - len(valid) <= len(valid) - len(text) else data
