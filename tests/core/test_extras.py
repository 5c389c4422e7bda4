import importlib.metadata
import json
import re
import shlex
import tomllib
from pathlib import Path

import pytest

from monomocap import MonomocapError
from monomocap.core.extras import EXTRAS, install_command, needing_extras

METADATA = """Name: monomocap
Requires-Dist: numpy>=2
Requires-Dist: dask[distributed]>=2024; extra == 'cluster'
Requires-Dist: rtmlib; extra == 'rtmpose'
"""
REMOTE = "https://example.org/monomocap"


def test_the_table_names_the_extras_of_the_package():
    declared = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    for extra in declared.keys() - {"test"}:
        assert {re.match(r"[\w-]+", needed)[0] for needed in declared[extra]} <= set(EXTRAS[extra])


def test_the_command_installs_from_where_the_package_came(tmp_path, monkeypatch):
    (tmp_path / "METADATA").write_text(METADATA)
    (clone := tmp_path / "my $clone").mkdir()
    (wheel := tmp_path / "m.whl").touch()
    monkeypatch.setattr(importlib.metadata, "distribution", lambda name: importlib.metadata.Distribution.at(tmp_path))
    for origin, words in [
        ({}, ["dask[distributed]>=2024"]),
        ({"url": (tmp_path / "gone.whl").as_uri(), "archive_info": {}}, ["dask[distributed]>=2024"]),
        ({"url": wheel.as_uri(), "archive_info": {}}, [f"{wheel}[cluster]"]),
        ({"url": clone.as_uri(), "dir_info": {"editable": True}}, ["-e", f"{clone}[cluster]"]),
        ({"url": f"{REMOTE}.whl", "archive_info": {}}, [f"monomocap[cluster] @ {REMOTE}.whl"]),
        ({"url": REMOTE, "vcs_info": {"vcs": "git", "commit_id": "abc"}}, [f"monomocap[cluster] @ git+{REMOTE}@abc"]),
        (
            {"url": "file:///", "vcs_info": {"vcs": "git", "commit_id": "abc"}},
            ["monomocap[cluster] @ git+file://localhost/@abc"],
        ),
    ]:
        (tmp_path / "direct_url.json").write_text(json.dumps(origin))
        assert shlex.split(install_command("cluster"))[1:] == ["-m", "pip", "install", *words]


def test_only_a_module_of_an_extra_is_explained():
    with pytest.raises(MonomocapError, match=r"extra 'rtmpose': .*pip install"), needing_extras():
        raise ModuleNotFoundError(name="rtmlib")
    with pytest.raises(ModuleNotFoundError) as caught, needing_extras():
        raise ModuleNotFoundError(name="other")
    assert not isinstance(caught.value, MonomocapError)
