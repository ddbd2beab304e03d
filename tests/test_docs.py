"""The manual stays true: its links, its command reference, and the commands that it shows."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import pictag as package
from pictag.exchange.photo_records import records, show
from tests.support.pictures import real_photo, save_photo
from tests.support.reference import commands, reference

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture
def pictures(tmp_path):
    cat = real_photo("chelsea")
    photos = [
        cat,
        cat.crop((40, 0, 400, 300)),
        cat.rotate(8),
        *map(real_photo, ("coffee", "rocket", "astronaut")),
    ]
    for number, photo in enumerate(photos, 1):
        save_photo(tmp_path / "Pictures" / f"IMG_{number:04}.jpg", photo)
    return tmp_path / "Pictures"


def test_the_command_reference_is_current():
    assert (ROOT / "docs" / "commands.md").read_text() == reference(), "run scripts/reference"


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


def test_every_command_in_the_manual_exists_with_its_options():
    known = {tuple(name.split()[1:]): command for name, command in commands()}
    for page in PAGES:
        for line in re.findall(r"^(?:pictag|scripts/run) (.*)", "".join(blocks(page, "sh")), re.MULTILINE):
            words = shlex.split(line.rstrip("\\"), comments=True)
            command = known.get(tuple(words[:2])) or known.get(tuple(words[:1]))
            if not command and all(word.startswith("-") for word in words[1:2]):
                command = known.get((words[0], "list"))
            assert command, f"{page.name}: {line}"
            options = {
                name for parameter in command.params for name in parameter.opts + parameter.secondary_opts
            }
            assert {word.partition("=")[0] for word in words if word.startswith("--")} <= options | {"--"}, (
                line
            )


def test_the_api_page_names_the_whole_public_interface():
    page = (ROOT / "docs" / "api.md").read_text()
    assert [name for name in package.__all__ if not re.search(rf"[`( =]{name}[`(]", page)] == []
    assert all(callable(getattr(package, name)) for name in package.__all__)


def test_the_tutorial(pictures, pictag, collection):
    environment = pictag.environment | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    }
    printed = {}
    for line in "".join(blocks(ROOT / "docs" / "tutorial.md", "sh")).splitlines():
        done = subprocess.run(
            line, shell=True, cwd=pictures.parent, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{line}: {done.stderr}"
        printed[line] = [Path(path).stem[-1] for path in done.stdout.splitlines() if path.endswith(".jpg")]

    assert sorted(printed["pictag search cat"]) == ["1", "2", "3"]
    assert printed['pictag search "a rocket on its launch pad"'][0] == "5"
    assert sorted(printed["pictag search Biscuit"][:2]) == ["1", "2"]
    assert printed["pictag search Biscuit"][2:] == ["3"]
    named = [own.path for own in records(collection) if "Biscuit" in {tag.word for tag in own.tags}]
    assert sorted(Path(path).stem[-1] for path in named) == ["1", "2", "3"]
    assert show(collection, pictures / "IMG_0004.jpg").rejections == ("Biscuit",)


def test_the_api_example(pictures, collection, monkeypatch, capsys):
    monkeypatch.chdir(pictures.parent)
    monkeypatch.setattr(package, "Collection", lambda name: collection, raising=False)
    exec(blocks(ROOT / "docs" / "api.md", "python")[0], {})
    lines = capsys.readouterr().out.splitlines()
    assert (lines[0], len(lines), lines[-1]) == ("6 added, 0 failed", 5, "('Biscuit',)")
