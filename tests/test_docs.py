import re
import shutil
import subprocess
import sys

import pytest

from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SNIPPETS = {page.name: "".join(re.findall(r"(?s)```python\n(.*?)```", page.read_text("utf-8"))) for page in PAGES}


@pytest.mark.parametrize("page", [page for page, code in SNIPPETS.items() if code])
def test_the_python_of_a_page_runs(page, tmp_path):
    shutil.copytree(ROOT / "configs", tmp_path / "configs")
    done = subprocess.run([sys.executable, "-c", SNIPPETS[page]], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
