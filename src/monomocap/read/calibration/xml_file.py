"""XML as OpenCV's `FileStorage` writes it, which OpenPose's calibration uses too."""

from typing import Any
from xml.etree import ElementTree

from monomocap.core import InputError
from monomocap.read.calibration.entries import find_lenses
from monomocap.read.calibration.lens import Lens, text_of


def read(content: bytes) -> list[Lens]:
    """Return the file's cameras."""
    text = text_of(content).lstrip()
    if "<!ENTITY" in text:
        raise InputError("defines XML entities, which OpenCV does not write")
    try:
        return find_lenses(_tree(ElementTree.fromstring(text)))
    except ElementTree.ParseError as error:
        raise InputError(f"not valid XML, or cut short ({error})") from error


def _tree(element: ElementTree.Element) -> Any:
    if len(element) == 0:
        return (element.text or "").strip().strip('"')
    # OpenCV gives the items of a list the tag "_".
    if all(child.tag == "_" for child in element):
        return [_tree(child) for child in element]
    return {child.tag: _tree(child) for child in element}
