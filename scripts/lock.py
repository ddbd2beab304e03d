"""Pins the libraries' versions, and checks that each platform has wheels of them. `scripts/lock` runs it."""

import os
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROJECT, FOR_PIP = ROOT / "pyproject.toml", ROOT / "requirements.lock"
PINS_START = "constraint-dependencies = [\n"
# Each at its oldest supported release, since later ones take its wheels too.
PLATFORMS = {
    "x86_64-manylinux_2_28": ("3.11", "3.12", "3.13", "3.14"),
    "aarch64-manylinux_2_28": ("3.11", "3.12", "3.13", "3.14"),
    "x86_64-pc-windows-msvc": ("3.11", "3.12", "3.13", "3.14"),
    "aarch64-apple-darwin": ("3.11", "3.12", "3.13"),
    "x86_64-apple-darwin": ("3.11", "3.12", "3.13"),
}
MACOS = "13.0"
UNIVERSAL = ("--universal", "--python-version", "3.11")
DEV = ("--group", "dev")


def resolve(folder: Path, *options: str) -> str:
    """The versions for the project in `folder`, from wheels alone."""
    command = [os.environ["UV"], "pip", "compile", "pyproject.toml", "--no-header", "--no-annotate", *options]
    # Otherwise uv would download each Python, which only building a library needs.
    command += ["--python", sys.executable]
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": MACOS}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"Error: no resolution with {' '.join(options)}:\n{done.stderr}")
    return done.stdout


def locked(*options: str) -> dict[Path, str]:
    """What the two files should hold. Pins stay as they are unless a requirement or an option moves them."""
    text = PROJECT.read_text(encoding="utf-8")
    head = text.partition(PINS_START)[0]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / PROJECT.name).write_text(head, encoding="utf-8")
        (folder / "pins").write_text("\n".join(tomllib.loads(text)["tool"]["uv"]["constraint-dependencies"]))
        pins = resolve(folder, *UNIVERSAL, *DEV, "--output-file", "pins", *options)
        for_pip = resolve(folder, *UNIVERSAL, "--constraint", "pins")
    lines = "".join(f'    "{pin}",\n' for pin in pins.splitlines())
    return {PROJECT: f"{head}{PINS_START}{lines}]\n", FOR_PIP: for_pip}


def check() -> None:
    for file, text in locked().items():
        if file.read_text(encoding="utf-8") != text:
            sys.exit(f"Error: the pins in {file.name} are out of date. Run scripts/lock.")
    for platform, pythons in PLATFORMS.items():
        for python in pythons:
            resolve(ROOT, *DEV, "--python-platform", platform, "--python-version", python)
        print(f"{platform} has every wheel for Python {', '.join(pythons)}.")


if __name__ == "__main__":
    if sys.argv[1:] == ["--check"]:
        check()
    else:
        for file, text in locked(*sys.argv[1:]).items():
            file.write_text(text, encoding="utf-8")
