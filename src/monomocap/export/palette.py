"""The colour that a person has in every picture and export."""

# Neighbours differ in hue and lightness, and all stand out both on a dark floor and on footage.
PERSON_COLOURS = (
    (255, 138, 92),
    (74, 182, 255),
    (126, 217, 135),
    (201, 148, 255),
    (255, 207, 84),
    (255, 122, 172),
    (70, 214, 205),
    (137, 150, 255),
    (197, 221, 88),
    (226, 178, 143),
)


def person_colour(person: int) -> tuple[int, int, int]:
    """Return red, green and blue from 0 to 255 for a person's number; the colours repeat after ten people."""
    return PERSON_COLOURS[(person - 1) % len(PERSON_COLOURS)]
