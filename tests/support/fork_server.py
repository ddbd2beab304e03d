"""`python -m pictag` in a process that is forked from one which has imported the large libraries.

Importing them is most of a short command. pictag's own modules are imported anew by each command, and it
has its own pipes, exit status and interpreter shutdown.
"""

import gc
import importlib
import json
import os
import runpy
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache

# Not ONNX Runtime, which has to be imported by pictag to stay quiet.
LIBRARIES = ("elasticsearch", "numpy", "psutil", "scipy.linalg", "scipy.sparse", "scipy.special", "typer")
TIMEOUT_SECONDS = 600


def run(arguments, environment, cwd=os.curdir, stdin=subprocess.DEVNULL):
    """As `subprocess.run` with its output captured as text."""
    own = {key: value for key, value in environment.items() if key.startswith(("PICTAG_", "PYTEST_"))}
    server = _server(frozenset(environment.items() - own.items()))
    ours, theirs = socket.socketpair()
    (out, out_end), (err, err_end) = os.pipe(), os.pipe()
    source = os.open(os.devnull, os.O_RDONLY) if stdin == subprocess.DEVNULL else os.dup(stdin)
    handed = [source, out_end, err_end, theirs.detach()]
    socket.send_fds(server, [b"."], handed)
    for descriptor in handed:
        os.close(descriptor)
    with ours, ThreadPoolExecutor(2) as pool:
        ours.sendall(json.dumps([[*map(os.fspath, arguments)], own, os.path.abspath(cwd)]).encode())
        ours.shutdown(socket.SHUT_WR)
        stdout, stderr = pool.map(_read, (out, err))
        return subprocess.CompletedProcess(arguments, int(ours.recv(16)), stdout, stderr)


def _read(descriptor):
    with open(descriptor, encoding="utf-8", errors="surrogateescape") as stream:
        return stream.read()


@cache
def _server(variables):
    """One for each environment, since Python and the libraries read it once. It ends with this process."""
    ours, theirs = socket.socketpair()
    with theirs:
        command = [sys.executable, "-P", __file__]
        # Python learns at its start whether a stream can seek, so these are pipes as the commands' are.
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        subprocess.Popen(command, env=dict(variables), stdin=theirs, **pipes)
    return ours


def _serve():
    """Returns in each forked process, ready for its command."""
    for name in LIBRARIES:
        importlib.import_module(name)
    gc.freeze()
    with socket.socket(fileno=os.dup(0)) as requests:
        while handed := socket.recv_fds(requests, 1, 4)[1]:
            with socket.socket(fileno=handed.pop()) as caller, caller.makefile() as request:
                arguments, variables, cwd = json.load(request)
                pid = os.fork()
                for standard, descriptor in enumerate(handed):
                    if not pid:
                        os.dup2(descriptor, standard)
                    os.close(descriptor)
                if not pid:
                    sys.argv[1:] = arguments
                    os.environ.update(variables)
                    os.chdir(cwd)
                    sys.path.insert(0, cwd)
                    signal.alarm(TIMEOUT_SECONDS)
                    return
                caller.sendall(b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    sys.exit()


if __name__ == "__main__":
    _serve()
    runpy.run_module("pictag", run_name="__main__", alter_sys=True)
