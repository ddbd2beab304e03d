"""The package works away from the checkout."""

import json
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

from tests.support.pictures import save_photo

ROOT = Path(__file__).resolve().parents[1]


def test_a_wheel_holds_all_its_data_and_indexes_and_searches(tmp_path, pictag):
    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--quiet"]
    subprocess.run(
        [*pip, "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", tmp_path, ROOT], check=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("pictag-*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    static = {path.name for path in (ROOT / "indexer/pictag/web/static").rglob("*")}
    assert {path.name for path in (tmp_path / "site/pictag/web/static").rglob("*")} == static

    # Without `site`, the editable install's link to the checkout is not followed.
    libraries = f"{tmp_path / 'site'}:{sysconfig.get_path('purelib')}"

    def run(*arguments):
        command = [sys.executable, "-S", "-m", "pictag", *arguments, "--json"]
        environment = pictag.environment | {"PYTHONPATH": libraries}
        return subprocess.run(
            command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, check=True
        ).stdout

    photo = save_photo(tmp_path / "photos" / "a.jpg", keywords=["beagle"])
    assert json.loads(run("index", "photos", "--encoder", "classic"))["added"] == 1
    assert json.loads(run("search", "dogs"))["path"] == str(photo)
