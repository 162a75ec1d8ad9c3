"""Split a text file into lines as bronze numbers them, without changing a byte."""

import codecs
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from registry_lakehouse.errors import RefusedError

_UTF_16 = {codecs.BOM_UTF16_LE: "utf_16_le", codecs.BOM_UTF16_BE: "utf_16_be"}
_LONGEST_LINE = 64 * 1024 * 1024


def split_lines(chunks: Iterator[bytes]) -> Iterator[list[bytes]]:
    """The lines without their endings, one list for each chunk."""
    _, ends, chunks = _opened(chunks)
    rest = b""
    for chunk in chunks:
        text = chunk.replace(b"\r", b"\n") if b"\r" in ends else chunk
        *lines, rest = (rest + text).split(b"\n")
        if len(rest) > _LONGEST_LINE:
            raise RefusedError("It is not made of lines.")
        if lines:
            yield lines
    if rest:
        yield [rest]


def without_lines(chunks: Iterator[bytes], dropped: Sequence[int]) -> Iterator[bytes]:
    """The file without the `dropped` lines, which count from 0 in rising order."""
    encoding, ends, chunks = _opened(chunks)
    kept = _kept(chunks, ends, dropped)
    return _recoded(kept, "utf_8", encoding) if encoding else kept


def _opened(chunks: Iterator[bytes]) -> tuple[str | None, bytes, Iterator[bytes]]:
    """The UTF-16 variant if it is one, the bytes that end a line, and chunks that hold those."""
    first = next(chunks, b"")
    if encoding := _UTF_16.get(first[:2]):
        chunks = _recoded(chain([first], chunks), encoding, "utf_8")
        first = next(chunks, b"")
    ending = re.search(rb"\r{0,2}\n|\r", first)
    return encoding, b"\r\n" if ending and ending[0] == b"\r" else b"\n", chain([first], chunks)


def _recoded(chunks: Iterator[bytes], source: str, target: str) -> Iterator[bytes]:
    for text in codecs.iterdecode(chunks, source, "surrogatepass"):
        yield text.encode(target, "surrogatepass")


def _kept(chunks: Iterator[bytes], ends: bytes, dropped: Sequence[int]) -> Iterator[bytes]:
    line = 0  # the one that the chunk starts in
    for chunk in chunks:
        last = line + sum(chunk.count(end) for end in ends)
        if here := dropped[bisect_left(dropped, line) : bisect_left(dropped, last + 1)]:
            is_end = np.isin(np.frombuffer(chunk, np.uint8), list(ends))
            starts = [0, *(np.flatnonzero(is_end) + 1).tolist(), len(chunk)]
            resume = 0
            for number in here:
                yield chunk[resume : starts[number - line]]
                resume = starts[number - line + 1]
            yield chunk[resume:]
        else:
            yield chunk
        line = last
