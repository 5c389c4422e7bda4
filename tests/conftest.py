from pathlib import Path

import pytest
from hypothesis import settings

import monomocap  # noqa: F401 - before any test imports onnxruntime, whose telemetry this turns off

settings.register_profile("quick", max_examples=20, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of recordings that belong to others and so lie beside the project, not in it."""
    if not SHARED.is_dir():
        pytest.skip("needs the recordings in ../shared")
    return SHARED
