import io
import tracemalloc
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from byte_damage import damaged
from figures import film, make_capture

from monomocap.core import Capture, InputError, Keypoints, limits

CAPTURE = make_capture(times=np.arange(2) / 30)
RECORDS = {Capture: CAPTURE, Keypoints: film(CAPTURE, identities=True)}


def npy(values):
    np.save(file := io.BytesIO(), values)
    return file.getvalue()


def claiming(shape, dtype="<f4"):
    """An array that is nothing but its header."""
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), {"descr": dtype, "fortran_order": False, "shape": shape})
    return file.getvalue()


def members(kind):
    fields = {name: value for name, value in vars(RECORDS[kind]).items() if value is not None}
    return {name: npy(value) for name, value in (fields | {"metadata": "{}", "format_version": 1}).items()}


def write(path, contents, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", compression, compresslevel=1) as archive:
        for name, content in contents.items():
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), content, compression)
    return path


@pytest.mark.parametrize("kind", RECORDS)
@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("shot", lambda: claiming((2**40,)), "bytes when unpacked"),
        ("shot", lambda: claiming((2**40, 0)), "bytes when unpacked"),
        ("timestamps", lambda: claiming((limits.FRAMES + 1,)), "frames"),
        ("joint_names", lambda: claiming((limits.JOINTS + 1,), "<U9"), "joints"),
        ("keypoints", lambda: claiming((10**4, 10**4, 3)), "joints"),
        ("frame", lambda: npy(np.zeros(limits.PEOPLE_PER_FRAME + 1)), "people in one frame"),
        ("frame", lambda: claiming((2**29,), "|u1") + bytes(2**23), "people in one frame"),
        ("image_size", lambda: npy([limits.IMAGE_SIDE_PX + 1, 5]), "pixels"),
        ("image_size", lambda: npy([limits.IMAGE_SIDE_PX] * 2), "pixels"),
        ("metadata", lambda: claiming((), "<U100000000"), "bytes of metadata"),
        ("metadata", lambda: npy('{"a":' * 33 + "1" + "}" * 33), "nested"),
        ("metadata", lambda: npy("[" * 10**5), "nested"),
    ],
)
def test_a_file_past_a_limit_is_refused_before_it_is_unpacked(tmp_path, kind, name, content, cause):
    path = write(tmp_path / "big.npz", members(kind) | {name: content()})
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=rf"big\.npz: (?=.*{cause}).*limit"):
            kind.load(path)
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()


def test_the_limits_hold_for_arrays_given_in_python():
    rows = limits.PEOPLE_PER_FRAME + 1
    with pytest.raises(InputError, match="1,001 people in one frame"):
        Keypoints(np.ones((rows, 1, 3)), np.zeros(rows), [0], ("nose",), (9, 9))


def test_a_newer_file_is_refused_as_such_whatever_it_lacks(tmp_path):
    with pytest.raises(InputError, match=r"new\.npz: format version 2 is newer.*upgrade"):
        Capture.load(write(tmp_path / "new.npz", {"format_version": npy(2), "other": npy(np.array([{}]))}))


def test_compression_that_cannot_be_bounded_is_refused(tmp_path):
    with pytest.raises(InputError, match="compressed"):
        Keypoints.load(write(tmp_path / "a.npz", members(Keypoints), zipfile.ZIP_BZIP2))


@pytest.mark.parametrize("kind", RECORDS)
@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_damaged_archive_gives_the_same_result_or_our_own_error(tmp_path, kind, compression):
    path = write(tmp_path / "a.npz", members(kind), compression)
    for content in damaged(path.read_bytes(), 150):
        path.write_bytes(content)
        with suppress(InputError):
            np.testing.assert_array_equal(kind.load(path).frame, CAPTURE.frame)


@pytest.mark.parametrize("kind", RECORDS)
def test_a_damaged_array_gives_a_result_or_our_own_error(tmp_path, kind):
    odd = [npy(values) for values in ("text", b"\xff", np.nan, [], [[1.5]], [1j], np.zeros(2, "i4,i4"), [2**63] * 4)]
    whole, refused = members(kind), 0
    for name, content in whole.items():
        for replacement in (*damaged(content, 20), *odd):
            try:
                assert len(kind.load(write(tmp_path / "a.npz", whole | {name: replacement}))) == len(CAPTURE)
            except InputError:
                refused += 1
    assert refused
