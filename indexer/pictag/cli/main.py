"""The `pictag` command."""

import atexit
import gc
import io
import logging
import os
import sys
import threading
import warnings
from typing import Annotated

import typer

from dcmrm.errors import DcmrmError, UsageError
from pictag.cli.commands import LazyGroup
from pictag.cli.options import CaFile, IndexName, Shared, Url, Verbose
from pictag.cli.output import show_log, tell

_STARTING_SECONDS = 2

app = typer.Typer(
    cls=LazyGroup,
    help="Tag a photo collection, learn from its keywords, and search it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"pictag {version('pictag')}")
        raise typer.Exit


@app.callback()
def _before(
    context: typer.Context,
    url: Url = None,
    index_name: IndexName = None,
    ca_file: CaFile = None,
    verbose: Verbose = False,
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    if verbose:
        show_log()
    context.obj = Shared(url, index_name, ca_file)


def _start_quickly() -> None:
    # Imports make many objects and little garbage, and at the end the system takes back all memory.
    gc.disable()
    timer = threading.Timer(_STARTING_SECONDS, gc.enable)
    timer.daemon = True
    timer.start()
    atexit.register(gc.freeze)
    # An idle thread of OpenBLAS spins for 2 to this power of cycles. The default, 28, takes a core from the engine.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")


def main() -> None:
    """Run a command. What the user can act on ends in one message, without a traceback."""
    _start_quickly()
    for stream, errors in ((sys.stdout, "surrogateescape"), (sys.stderr, "backslashreplace")):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=errors, newline="\n")
    # The engine's deprecation notices are for pictag's developers.
    warnings.filterwarnings("ignore", message=".*", module="dcmrm.engine.client")
    # Without --verbose, what the user has to know comes as a message and not from the log.
    logging.getLogger().addHandler(logging.NullHandler())
    try:
        # On Windows, Typer would turn a query's `*` into file names and its `%x%` into a variable.
        app(prog_name="pictag", windows_expand_args=False)
    except DcmrmError as error:
        logging.getLogger(__name__).debug("The command failed", exc_info=True)
        tell(f"Error: {error}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except ImportError as error:
        if "DLL load failed" not in str(error):
            raise
        tell(f"Error: {str(error).rstrip('. ')}. Install Microsoft's Visual C++ Redistributable for x64.")
        sys.exit(1)
    except OSError as error:
        tell(f"Error: cannot use {error.filename or 'a file'}: {error.strerror or error}.")
        # What is left in the buffer would fail again on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
