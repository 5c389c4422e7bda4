"""The optional extras, and the command that adds one to this very installation."""

import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from monomocap.core.errors import MonomocapError

EXTRAS = {
    "train": ("torch", "accelerate", "onnxscript", "matplotlib", "h5py", "pydantic"),
    "cluster": ("dask", "distributed"),
    "rtmpose": ("rtmlib",),
}
"""The modules that each extra brings."""


class MissingExtra(MonomocapError, ModuleNotFoundError):
    """A module of an extra is not installed."""


@contextmanager
def needing_extras() -> Iterator[None]:
    """If the block imports a module of an extra that is not installed, say how to install it."""
    try:
        yield
    except MissingExtra:
        raise
    except ModuleNotFoundError as error:
        for extra, modules in EXTRAS.items():
            if error.name in modules:
                message = f"this needs {error.name}, from the extra '{extra}': {install_command(extra)}"
                raise MissingExtra(message, name=error.name) from error
        raise


def install_command(extra: str) -> str:
    """Return the command that installs an extra from where the package came, or else the extra's own requirements.

    The package's name alone will not do, as it is on no index.
    """
    from importlib.metadata import distribution
    from urllib.request import url2pathname

    installed = distribution("monomocap")
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    url = origin.get("url", "")
    path = Path(url2pathname(urlsplit(url).path))
    if not url or (url.startswith("file:") and not path.exists()):
        lines = (line.partition(";") for line in installed.requires or ())
        words = [needed.strip() for needed, _, marker in lines if re.search(rf"extra == ['\"]{extra}['\"]", marker)]
    elif vcs := origin.get("vcs_info"):
        url = url.replace("file:///", "file://localhost/")  # older versions of pip insist on a host
        words = [f"monomocap[{extra}] @ {vcs['vcs']}+{url}@{vcs['commit_id']}"]
    elif url.startswith("file:"):
        words = ["-e"] * origin.get("dir_info", {}).get("editable", False) + [f"{path}[{extra}]"]
    else:
        words = [f"monomocap[{extra}] @ {url}"]
    return (subprocess.list2cmdline if os.name == "nt" else shlex.join)(
        [sys.executable, "-m", "pip", "install", *words]
    )
