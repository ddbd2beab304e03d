"""Rules of the layout that import-linter cannot see."""

import pkgutil
import re
from pathlib import Path

import dcmrm
import pictag

APPLICATION = Path(pictag.__file__).parent
ENGINE_CALL = re.compile(
    r"""\.documents\b|\.refresh\(|engine\.(request|send)\(|(?<!')\{"(bool|terms?|exists|range|query)":"""
)


def lines(root, pattern):
    return [
        f"{file.relative_to(root)}: {line.strip()}"
        for file in sorted(root.rglob("*.py"))
        for line in file.read_text(encoding="utf-8").splitlines()
        if pattern.search(line)
    ]


def test_only_the_store_writes_requests_and_refreshes():
    found = lines(APPLICATION, ENGINE_CALL)
    assert any(line.startswith("store/") for line in found)
    assert [line for line in found if not line.startswith("store/") and " import " not in line] == []


def test_the_library_names_no_command_of_the_application():
    assert lines(Path(dcmrm.__file__).parent, re.compile("`pictag |import pictag|from pictag")) == []


def test_no_module_hides_a_public_name():
    for package in (pictag, dcmrm):
        assert {module.name for module in pkgutil.iter_modules(package.__path__)}.isdisjoint(package.__all__)
