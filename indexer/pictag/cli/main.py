"""The `pictag` command."""

import io
import logging
import os
import sys
import warnings
from importlib.metadata import version as installed_version
from typing import Annotated

import typer

from dcmrm.errors import DcmrmError, UsageError
from pictag.cli import (
    admin,
    annotate,
    duplicates,
    engine,
    evaluate,
    explain,
    export,
    extend,
    index,
    people,
    search,
    serve,
    show,
    teach,
    words,
)
from pictag.cli.options import CaFile, IndexName, Shared, Url, Verbose
from pictag.cli.output import show_log, tell

app = typer.Typer(
    help="Tag a photo collection, learn from its keywords, and search it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(index.index)
app.command(cls=search.SearchCommand)(search.search)
app.command()(show.show)
app.command()(teach.confirm)
app.command()(teach.accept)
app.command()(teach.reject)
app.command()(teach.forget)
app.command()(explain.explain)
app.command()(teach.retag)
app.command()(evaluate.evaluate)
app.add_typer(words.app, name="words")
app.add_typer(people.app, name="people")
app.command()(extend.extend)
app.command()(duplicates.duplicates)
app.command()(export.export)
app.command()(serve.serve)
app.command()(annotate.annotate)
app.command()(annotate.related)
app.add_typer(admin.app, name="admin")
app.add_typer(engine.app, name="engine")


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"pictag {installed_version('pictag')}")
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


def main() -> None:
    """Run a command. What the user can act on ends in one message, without a traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    # The engine's deprecation notices are for pictag's developers.
    warnings.filterwarnings("ignore", message=".*", module="dcmrm.engine.client")
    # Without --verbose, what the user has to know comes as a message and not from the log.
    logging.getLogger().addHandler(logging.NullHandler())
    try:
        app(prog_name="pictag")
    except DcmrmError as error:
        logging.getLogger(__name__).debug("The command failed", exc_info=True)
        tell(f"Error: {error}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        tell(f"Error: cannot use {error.filename or 'a file'}: {error.strerror or error}.")
        # What is left in the buffer would fail again on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
