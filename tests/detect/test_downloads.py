import hashlib
import zipfile
from dataclasses import replace

import pytest

from monomocap.core import MonomocapError
from monomocap.detect import downloads
from monomocap.detect.downloads import DOWNLOADS, Download, fetch

CONTENT = b"weights"


@pytest.fixture
def index(tmp_path, monkeypatch):
    """A folder that is pip's only index, and two downloads from one wheel that it may hold."""
    folder = tmp_path / "index"
    folder.mkdir()
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(folder))
    monkeypatch.setenv("MONOMOCAP_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("MONOMOCAP_MODELS", raising=False)
    for name in ("first", "second"):
        download = Download(downloads._wheel("toy==1"), f"toy/{name}.bin", hashlib.sha256(CONTENT).hexdigest())
        monkeypatch.setitem(DOWNLOADS, name, download)
    return folder


def publish(index, content):
    with zipfile.ZipFile(index / "toy-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("toy/first.bin", content)
        wheel.writestr("toy/second.bin", content)
        wheel.writestr("toy-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: toy\nVersion: 1\n")
        wheel.writestr("toy-1.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")


def test_one_download_mends_the_cache_and_serves_every_file_of_the_package(index, tmp_path):
    publish(index, CONTENT)
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/first.bin").write_bytes(b"cut sh")
    assert fetch("first").read_bytes() == CONTENT
    next(index.iterdir()).unlink()
    assert fetch("second") == tmp_path / "cache/second.bin"


def test_a_file_with_the_wrong_checksum_is_not_kept(index, tmp_path):
    publish(index, b"something else")
    with pytest.raises(MonomocapError, match="SHA-256"):
        fetch("first")
    assert not list(tmp_path.glob("cache/*"))


@pytest.mark.parametrize("program", [None, "no-such-client"])
def test_a_failed_download_says_in_one_line_what_to_fetch_and_where_to_put_it(index, tmp_path, monkeypatch, program):
    if program:
        first = DOWNLOADS["first"]
        monkeypatch.setitem(DOWNLOADS, "first", replace(first, package=replace(first.package, program=program)))
    with pytest.raises(MonomocapError) as failure:
        fetch("first")
    message = str(failure.value)
    assert all(part in message for part in ("toy==1", "toy/first.bin", str(tmp_path / "cache")))
    assert "\n" not in message


def test_an_offline_folder_is_the_only_source_and_is_never_written_to(index, tmp_path, monkeypatch):
    publish(index, CONTENT)
    monkeypatch.setenv("MONOMOCAP_MODELS", str(tmp_path))
    with pytest.raises(MonomocapError, match="no such file"):
        fetch("first")
    (tmp_path / "first.bin").write_bytes(b"mine")
    with pytest.raises(MonomocapError, match="SHA-256 is wrong"):
        fetch("first")
    assert (tmp_path / "first.bin").read_bytes() == b"mine"
    (tmp_path / "first.bin").write_bytes(CONTENT)
    assert fetch("first") == tmp_path / "first.bin"
