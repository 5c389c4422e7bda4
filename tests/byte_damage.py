"""Seeded damage to a file's bytes."""

import random
import re

ODD_NUMBERS = (b"0", b"-1", b"nan", b"1e308", b"-1e308", b"1e-320", b"9" * 5000, b"[]", b'""', b"{}", b"true")


def damaged(content, count):
    """Yield copies that are cut short, lack or repeat a stretch, or have a byte or a number replaced."""
    rng = random.Random(len(content))
    numbers = [match.span() for match in re.finditer(rb"[0-9][0-9.e+-]*", content)] or [(0, 1)]
    for _ in range(count):
        start = rng.randrange(1, len(content))
        stop, (first, last) = start + rng.randrange(1, 30), rng.choice(numbers)
        yield rng.choice(
            [
                content[:start],
                content[:start] + content[stop:],
                content[:stop] + content[start:],
                content[:start] + rng.randbytes(1) + content[start + 1 :],
                content[:first] + rng.choice(ODD_NUMBERS) + content[last:],
            ]
        )
