import subprocess
import sys

import onnxruntime
import pytest

from monomocap.core.inference import CPU, open_session

AZURE, CUDA = "AzureExecutionProvider", "CUDAExecutionProvider"


@pytest.mark.parametrize(
    ("available", "broken", "chosen"),
    [
        ([AZURE, CPU], None, [CPU]),
        (["TensorrtExecutionProvider", CUDA, AZURE, CPU], None, [CUDA, CPU]),
        ([CUDA, AZURE, CPU], CUDA, [CPU]),
    ],
)
def test_a_gpu_is_used_if_it_starts_and_a_remote_provider_never(monkeypatch, available, broken, chosen):
    def session(model, options, providers, **_):
        if broken in providers:
            raise RuntimeError("no driver")
        return providers

    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: available)
    monkeypatch.setattr(onnxruntime, "InferenceSession", session)
    assert open_session(b"") == chosen


def test_opening_a_network_stores_no_identifier_or_report(tmp_path):
    script = "from monomocap.lift import open_lifter; open_lifter('radial')"
    subprocess.run([sys.executable, "-c", script], env={"HOME": str(tmp_path)}, check=True)
    assert list(tmp_path.iterdir()) == []
