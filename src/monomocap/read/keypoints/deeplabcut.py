"""The header of DeepLabCut's CSV: rows for the scorer, perhaps the individuals, the body parts and the coordinates."""

from monomocap.core.errors import InputError
from monomocap.read.keypoints.columns import Cell, Columns
from monomocap.read.keypoints.detections import THREE_D
from monomocap.read.keypoints.names import squashed


def deeplabcut_columns(rows: list[list[str]]) -> Columns | None:
    """Understand a header that ends with the last of these rows, or return None."""
    if squashed(rows[-1][0]) != "coords":
        return None
    header = {squashed(row[0]): [cell.strip() for cell in row] for row in rows[-3:]}
    coords = [squashed(cell) for cell in rows[-1]]
    parts, people = header.get("bodyparts", []), header.get("individuals", [""] * len(coords))
    if "x" not in coords or not len(coords) == len(parts) == len(people):
        return None
    if "z" in coords:
        raise InputError(THREE_D)
    place = {key: column for column, key in enumerate(zip(people, parts, coords, strict=True))}
    if sum(coord == "x" for _, _, coord in place) < coords.count("x"):
        raise InputError("has the same body part twice; several people need a row called individuals")
    cells: dict[tuple[str, str], Cell] = {
        (person, part): (column, place[person, part, "y"], place.get((person, part, "likelihood")))
        for (person, part, coord), column in place.items()
        # Landmarks of the scene are filed under the individual `single`.
        if coord == "x" and (person, part, "y") in place and person.lower() != "single"
    }
    # Labelled images have their folder, video and name in one column or in three.
    first = coords.index("x")
    return Columns(len(coords), cells, {"frame": first - 1} | ({"video": 1} if first == 3 else {})) if cells else None
