"""How long stages report their progress without knowing who is watching."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""Called with the stage's name, the steps done, and their total if it is known."""


def silent(stage: str, done: int, total: int | None) -> None:
    """Report to nobody."""
