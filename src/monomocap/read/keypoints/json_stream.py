"""Reading JSON an entry at a time, so that a long recording is never in memory as text or as Python's objects."""

import json
import re
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from monomocap.core import limits
from monomocap.core.errors import InputError

# A frame of a thousand people with faces and hands. Parsed, the worst text of this length takes 300 MB.
ENTRY_CHARACTERS = 8_000_000
_BLOCK = 1_000_000
_TOKEN = re.compile(r"\S")
_DECODER = json.JSONDecoder()


def members(path: Path) -> Iterator[tuple[str | None, Any]]:
    """Yield the keys and values of the file's object, or of each of its lines. The file's own list has the key None.

    A value that is a list comes as an iterator, which lasts until the next member is asked for.
    """
    with path.open("rb") as start:
        encoding = json.detect_encoding(start.read(4))
    with path.open(encoding=encoding, errors="replace") as file:
        text = _Text(file)
        while text.peek():
            for key in text.keys() if text.peek() == "{" else [None]:
                if key is not None and text.peek() != "[":
                    yield key, text.value(1)
                else:
                    items = (text.value(1 + (key is not None)) for _ in text.entries("[", "]"))
                    yield key, items
                    deque(items, 0)


class _Text:
    """A window that slides along a file and always holds the whole of the next entry."""

    def __init__(self, file: TextIO) -> None:
        self.file, self.text, self.at, self.passed, self.ended = file, "", 0, 0, False

    def peek(self) -> str:
        """Return the next character that is not white space, or nothing at the end."""
        while True:
            token = _TOKEN.search(self.text, self.at)
            self.at = token.start() if token else len(self.text)
            if self.ended or len(self.text) - self.at > ENTRY_CHARACTERS + _BLOCK:
                return token[0] if token else ""
            block = self.file.read(_BLOCK)
            self.passed += self.at
            self.text, self.at, self.ended = self.text[self.at :] + block, 0, len(block) < _BLOCK

    def take(self, wanted: str) -> None:
        if self.peek() != wanted:
            raise self._invalid(f"Expecting {wanted!r}", self.at)
        self.at += 1

    def entries(self, opening: str, closing: str) -> Iterator[None]:
        """Stop before each entry of a list or an object."""
        self.take(opening)
        if self.peek() != closing:
            yield
            while self.peek() == ",":
                self.at += 1
                yield
        self.take(closing)

    def keys(self) -> Iterator[str]:
        for _ in self.entries("{", "}"):
            key = str(self.value(1))
            self.take(":")
            yield key

    def value(self, depth: int) -> Any:
        """Parse the next value, which lies inside one list or object, or two."""
        self.peek()
        try:
            value, end = _DECODER.raw_decode(self.text, self.at)
        except json.JSONDecodeError as error:
            self._check_length(error.pos)
            raise self._invalid(error.msg, error.pos) from error
        except ValueError as error:
            raise self._invalid("A number is too long", self.at) from error
        except RecursionError as error:
            raise InputError(f"is nested deeper than the limit of {limits.NESTING} levels") from error
        self._check_length(end)
        if depth + self.text.count("[", self.at, end) + self.text.count("{", self.at, end) > limits.NESTING:
            limits.check_nesting([value] if depth == 1 else [[value]])
        self.at = end
        return value

    def _check_length(self, end: int) -> None:
        if end - self.at > ENTRY_CHARACTERS:
            raise InputError(f"one person or frame is longer than the limit of {ENTRY_CHARACTERS:,} characters")

    def _invalid(self, cause: str, position: int) -> InputError:
        return InputError(f"not valid JSON, or cut short ({cause} at character {self.passed + position:,})")
