"""How many of the project's files one command runs through, and how many requests it sends to the engine.

Usage: python benchmarks/footprint.py COMMAND...

A file counts if one of its functions is called after the imports that led to it.
"""

import inspect
import logging
import re
import runpy
import sys
import threading
from contextlib import suppress

OWN = re.compile(r"/(indexer/pictag|plugin/dcmrm)/")


def main():
    files, requests = set(), []

    def trace(frame, event, argument):
        code = frame.f_code
        is_function = code.co_flags & inspect.CO_OPTIMIZED and not code.co_name.startswith("<")
        if is_function and OWN.search(code.co_filename) and not importing(frame):
            files.add(code.co_filename)

    def importing(frame):
        return bool(frame) and ("importlib._bootstrap" in frame.f_code.co_filename or importing(frame.f_back))

    # The engine's client logs one line for each request.
    handler, log = logging.Handler(), logging.getLogger("elastic_transport.transport")
    handler.emit = lambda record: requests.append(record.getMessage())
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    threading.settrace(trace)
    sys.settrace(trace)
    with suppress(SystemExit):
        runpy.run_module("pictag", run_name="__main__")
    sys.settrace(None)
    print(
        *requests, *sorted(files), f"{len(files)} files, {len(requests)} requests", sep="\n", file=sys.stderr
    )


if __name__ == "__main__":
    main()
