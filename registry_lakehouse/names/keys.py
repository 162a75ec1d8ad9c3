"""The keys under which the index holds a name, and those that a typed name is looked up by.

A name has a key for the whole of it, for each of its first words, and for each two neighbours.
The engine makes the stored keys and Python the wanted ones. A test holds the two alike.
"""

import re
import string
import zlib
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import islice, pairwise, permutations, product

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import BinaryType, LongType

from registry_lakehouse.names.words import LIGATURES, folded_words, vocabulary
from registry_lakehouse.silver.text import UNACCENTED, is_filled

# The first letters stand above the checksum, so that a look-up skips most of a sorted file, and the
# start of a word is a range of keys.
FIRST_LETTERS = 5
_LETTER_VALUES = 32
_WHOLE = "$"
_INDEXED_WORDS = 4
_SHORTEST_ALONE = 3
_MOST_TYPED_WORDS = 8
_MOST_SPELLINGS = 12


def with_name_keys(names: DataFrame, country: str) -> DataFrame:
    """A row for each key of each `name`, which is replaced by `name_key`."""
    lower = plain = F.lower("name")
    for letter, spelling in LIGATURES.items():
        plain = F.replace(plain, F.lit(letter), F.lit(spelling))
    plain = F.translate(plain, "".join(UNACCENTED), "".join(UNACCENTED.values()))
    # Most names are plain already, and looking is several times cheaper than translating.
    unaccented = F.when(
        F.col("name").rlike("[^ -~]"), F.regexp_replace(plain, "[\u0300-\u036f]", "")
    ).otherwise(lower)
    undotted = F.concat(F.lit(" "), F.replace(unaccented, F.lit("."), F.lit("")), F.lit(" "))
    # With a space of its own on either side, one word's removal leaves the next one's intact.
    spaced = F.regexp_replace(undotted, r"[^\p{L}\p{N}]+", "  ")
    telling = F.trim(F.regexp_replace("spaced", _unindexed_pattern(country), ""))
    words = [F.col(f"word_{n}") for n in range(_INDEXED_WORDS)]
    texts = [
        F.concat(F.replace("kept", F.lit(" "), F.lit("")), F.lit(_WHOLE)),
        *(F.when(is_filled(words[1]) & (F.length(w) >= _SHORTEST_ALONE), w) for w in words),
        *(
            F.when(is_filled(words[2]) & is_filled(second), F.concat(first, second))
            for first, second in pairwise(words)
        ),
    ]
    kept = [name for name in names.columns if name != "name"]
    return (
        names.select(*kept, spaced.alias("spaced"))
        .select(*kept, F.coalesce(F.nullif(telling, F.lit("")), F.trim("spaced")).alias("kept"))
        .select("*", *(_word(n).alias(f"word_{n}") for n in range(_INDEXED_WORDS)))
        .select(*kept, F.explode(F.array(*texts)).alias("text"))
        .where(F.col("text") != _WHOLE)
        .select(*kept, _stored_key(F.col("text")).alias("name_key"))
    )


def _word(number: int) -> Column:
    return F.split_part("kept", F.lit("  "), F.lit(number + 1))


def step(letters: int) -> int:
    """How many keys start with the same so many letters."""
    return int(2**32 * _LETTER_VALUES ** (FIRST_LETTERS - letters))


def _stored_key(text: Column) -> Column:
    key = F.crc32(text.try_cast(BinaryType()))
    for at in range(1, FIRST_LETTERS + 1):
        letter = F.ascii(F.substring(text, at, 1)).bitwiseAND(_LETTER_VALUES - 1)
        key += letter.try_cast(LongType()) * step(at)
    return key


def key_of(text: str) -> int:
    return _start(text[:FIRST_LETTERS]) + zlib.crc32(text.encode())


def key_range(start: str) -> tuple[int, int]:
    """The first and last key of the texts that start so."""
    letters = start[:FIRST_LETTERS]
    return _start(letters), _start(letters) + step(len(letters)) - 1


@lru_cache(maxsize=2**16)
def _start(letters: str) -> int:
    return sum(ord(letter) % _LETTER_VALUES * step(at) for at, letter in enumerate(letters, 1))


def whole_key(words: Sequence[str]) -> int:
    return key_of("".join(words) + _WHOLE)


def indexed_words(text: str, country: str) -> list[str]:
    words = folded_words(text)
    spaced = f" {'  '.join(words)} "
    return _unindexed(country).sub("", spaced).split() or words


def whole_keys(words: Sequence[str], country: str) -> set[int]:
    """Of a name with just these words, whichever of them are abbreviated."""
    spellings = product(*map(vocabulary(country).spellings, words))
    return set(map(whole_key, islice(spellings, _MOST_SPELLINGS)))


def part_keys(words: Sequence[str], country: str) -> set[int]:
    """Of the names that share a word or two, or that are the start of this one."""
    words = words[:_MOST_TYPED_WORDS]
    spelled = [spelling for word in words for spelling in vocabulary(country).spellings(word)]
    parts = [*spelled, *map("".join, permutations(spelled[: 2 * _MOST_TYPED_WORDS], 2))]
    keys = {key_of(part + ending) for part in parts for ending in ("", _WHOLE)}
    keys.update(whole_key(words[:end]) for end in range(3, len(words)))
    keys.update(whole_key([*words[at:], *words[:at]]) for at in range(1, len(words)))
    return keys


def mistyped_keys(words: Sequence[str], at: int) -> set[int]:
    """Of the names that this one becomes when one typo is taken out of a word."""
    before, after = "".join(words[:at]), "".join(words[at + 1 :]) + _WHOLE
    neighbour = words[at + 1] if at + 1 < len(words) else ""
    keys: set[int] = set()
    for word in _one_edit_away(words[at]):
        keys.update((key_of(word), key_of(before + word + after)))
        if len(words) > 2:
            keys.add(key_of(word + neighbour if neighbour else words[at - 1] + word))
    return keys


def _one_edit_away(word: str) -> Iterator[str]:
    for at in range(len(word) + 1):
        start, rest = word[:at], word[at:]
        if rest:
            yield start + rest[1:]
            yield start + rest[1:2] + rest[0] + rest[2:]
        # A first letter is seldom wrong or missing, and trying each would read the whole index.
        for letter in string.ascii_lowercase if at else ():
            yield start + letter + rest
            yield start + letter + rest[1:]


@cache
def _unindexed_pattern(country: str) -> str:
    phrases = (
        re.sub(r"[^\w ]", "", text).replace(" ", "  ") for text in vocabulary(country).unindexed
    )
    return f" (?:{'|'.join(phrases)}) "


@cache
def _unindexed(country: str) -> re.Pattern[str]:
    return re.compile(_unindexed_pattern(country))
