import pytest
from calibration_files import SIZE

from monomocap.read.calibration import read_camera


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as a calibration file whose name says nothing of its format."""

    def read(content, size=SIZE, **choice):
        path = tmp_path / "линза 1.dat"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_camera(path, size, **choice)

    return read
