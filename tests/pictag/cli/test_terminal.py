"""What a terminal gets, and a pipe does not."""

import json
import os
import re
import subprocess
import sys
from contextlib import suppress

from tests.support.pictures import drawing, real_photo
from tests.support.system import needs_posix

NAME = "a\x1b]0;owned\x07\x9b31m\u202egpj.jpg"


def on_terminal(pictag, *arguments):
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "pictag", *arguments]
    # A narrow terminal folds a long path.
    environment = pictag.environment | {"TERM": "dumb", "COLUMNS": "300", "LINES": "50"}
    with subprocess.Popen(command, env=environment, stdout=theirs, stderr=theirs):
        os.close(theirs)
        shown = b""
        with suppress(OSError), open(ours, "rb", buffering=0) as terminal:
            while chunk := terminal.read(4096):
                shown += chunk
    return shown.decode()


@needs_posix("terminals")
def test_a_terminal_gets_no_control_characters_and_a_pipe_gets_the_exact_name(library, pictag):
    photo = library.add(NAME, drawing(0))
    library.index()
    for arguments in (["export", "--format", "csv"], ["export"], ["show", str(photo)], ["show", NAME]):
        shown = on_terminal(pictag, *arguments)
        assert "owned" in shown
        assert not re.search("[\x00\x07\x1b\x9b\u202e]", shown), arguments
    assert json.loads(pictag("export").stdout)["path"] == str(photo)
    assert str(photo) in pictag("export", "--format", "csv").stdout


@needs_posix("terminals")
def test_only_a_terminal_gets_the_closest_photos(library, pictag):
    library.add("cat.jpg", real_photo("chelsea"))
    pictag("index", library.root, "--fast")
    assert pictag.json("admin", "status")[0]["encoder"] == "siglip2-fast"
    assert "cat.jpg" in on_terminal(pictag, "search", "giraffe").partition("These do not match")[2]
    assert pictag("search", "giraffe").stdout == ""
