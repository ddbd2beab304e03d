import subprocess
import sys
from pathlib import Path

import dcmrm


def test_every_public_name_exists_and_is_documented():
    manual = (Path(__file__).parents[2] / "docs" / "plugin.md").read_text(encoding="utf-8")
    for name in dcmrm.__all__:
        assert getattr(dcmrm, name).__doc__
        assert f"`{name}" in manual
    assert not hasattr(dcmrm, "Store")


def test_the_package_imports_nothing_heavy_by_itself():
    code = "import sys, dcmrm.errors; print(*{'numpy', 'scipy', 'elasticsearch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
