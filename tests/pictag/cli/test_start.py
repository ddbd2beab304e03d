"""What a quick command imports. Its time is mostly that."""

import subprocess
import sys


def test_a_rescan_and_a_keyword_search_import_no_model_and_no_decoder(library, pictag):
    library.add("a.jpg", keywords=["dog"])
    library.index()
    for arguments in (("index", library.root), ("search", "dog")):
        command = [sys.executable, "-X", "importtime", "-m", "pictag", *arguments]
        log = subprocess.run(
            command, env=pictag.environment, capture_output=True, text=True, check=True
        ).stderr
        modules = {line.rpartition("|")[2].strip() for line in log.splitlines()}
        assert "elasticsearch" in modules
        assert modules & {"scipy", "onnxruntime", "pillow_heif", "rich"} == set(), arguments
