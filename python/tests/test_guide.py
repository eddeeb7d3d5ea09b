"""The Python examples of the README and the manual run, each page's in order."""

import re
from pathlib import Path

import pytest

import voxspan

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/python*.md"))],
                         ids=lambda page: page.name)
@pytest.mark.filterwarnings("error::voxspan.VoxspanWarning")
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text())
    assert blocks
    names = {}
    try:
        for block in blocks:
            exec(compile(block, page.name, "exec"), names)
    except voxspan.Error as error:
        if "was built without" not in str(error):
            raise
        pytest.skip(str(error))
    finally:
        voxspan.set_default_devices(None)
