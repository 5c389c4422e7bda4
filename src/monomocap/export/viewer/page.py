"""Putting the files in `web/` and a capture's data into one HTML document."""

import base64
import html
import json
from pathlib import Path
from string import Template
from typing import Any

WEB = Path(__file__).with_name("web")


def page(title: str, data: dict[str, Any]) -> str:
    """Return the document. Each script stays a module of its own, which the others import by its file's stem."""
    scripts = [*sorted(WEB.glob("*.js")), WEB / "vendor" / "three.js"]
    return Template((WEB / "page.html").read_text("utf-8")).substitute(
        title=html.escape(title),
        style=(WEB / "style.css").read_text("utf-8"),
        capture=_script_json(data),
        modules=_script_json({"imports": {script.stem: _module_url(script) for script in scripts}}),
    )


def _module_url(script: Path) -> str:
    source = script.read_bytes() + f"\n//# sourceURL={script.name}".encode()
    return f"data:text/javascript;base64,{base64.b64encode(source).decode()}"


def _script_json(value: object) -> str:
    """Write JSON that cannot end the script element around it."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
