import errno
import os
import subprocess
import sys
import time

import pytest

from monomocap.core.files import replacing

WRITER = """import sys
from monomocap.core.files import replacing
with replacing(sys.argv[1]) as scratch:
    scratch.write_text("half")
    print(flush=True)
    input()
"""


@pytest.fixture
def old(tmp_path):
    (tmp_path / "result.txt").write_text("old")
    return tmp_path / "result.txt"


def contents(folder):
    return sorted(path.read_text() for path in folder.iterdir())


@pytest.mark.parametrize("failure", [ZeroDivisionError, KeyboardInterrupt])
def test_a_failed_or_interrupted_write_leaves_the_old_file(old, failure):
    with pytest.raises(failure), replacing(old) as scratch:
        scratch.write_text("half")
        raise failure
    assert contents(old.parent) == ["old"]


def test_a_disk_that_is_found_full_on_flushing_leaves_the_old_file_and_is_named(old, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space.*result\.txt"), replacing(old) as scratch:
        scratch.write_text("half")
    assert contents(old.parent) == ["old"]


def test_a_scratch_file_is_removed_once_its_writer_is_killed_and_no_sooner(old, monkeypatch):
    def write_another_at(second):
        with monkeypatch.context() as patch:
            patch.setattr(time, "monotonic", lambda: second)
            with replacing(old.with_name("other.txt")) as scratch:
                scratch.write_text("other")

    with subprocess.Popen([sys.executable, "-c", WRITER, old], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        write_another_at(1)
        assert contents(old.parent) == ["half", "old", "other"]
        writer.kill()
    write_another_at(2)
    assert contents(old.parent) == ["old", "other"]
