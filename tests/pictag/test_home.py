import re
from pathlib import Path

import pictag
from pictag.collection import Collection
from pictag.home import FOLDERS
from tests.support.system import needs_posix


def mode(path):
    return path.stat().st_mode & 0o7777


def open_folders(*paths):
    for path in paths:
        path.mkdir(exist_ok=True)
        path.chmod(0o755)


@needs_posix("permissions")
def test_a_new_home_is_private(tmp_path):
    assert mode(Collection(home=tmp_path / "a" / "home").home) == 0o700


@needs_posix("permissions")
def test_an_open_home_is_closed_before_anything_uses_it(tmp_path):
    folders = [tmp_path, tmp_path / "models", tmp_path / "node"]
    open_folders(*folders)
    Collection(home=tmp_path)
    assert {mode(folder) for folder in folders} == {0o700}


@needs_posix("permissions")
def test_a_folder_that_holds_other_things_stays_open_around_pictags_own(tmp_path):
    open_folders(tmp_path, tmp_path / "Holidays", tmp_path / "models")
    home = Collection(home=tmp_path).home
    assert mode(home) == mode(home / "Holidays") == 0o755
    assert {mode(home / name) for name in FOLDERS} == {0o700}


@needs_posix("permissions")
def test_a_common_folder_stays_common(tmp_path):
    tmp_path.chmod(0o1777)
    home = Collection(home=tmp_path).home
    assert (mode(home), mode(home / "models")) == (0o1777, 0o700)


def test_no_code_writes_beside_the_folders_that_are_closed():
    source = "".join(path.read_text("utf-8") for path in Path(pictag.__file__).parent.rglob("*.py"))
    assert set(re.findall(r'home / "([^"]+)"', source)) - {"node.lock"} == {*FOLDERS, "node"}
