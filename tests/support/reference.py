"""The command reference, made from the commands. `scripts/reference` writes it, and a test keeps it current."""

from enum import Enum

from typer.main import get_command

from pictag.cli.main import app

HEAD = """\
# Commands

`scripts/reference` generates this page. In a checkout, write `uv run pictag` or `scripts/run` for `pictag`.

Results go to standard output, and messages to standard error. The exit status is 0 when all is done,
1 when the command or some of its inputs failed, 2 for wrong usage and 130 after Ctrl-C.

Every command takes `--json`, and `--verbose` to write the log. `--index NAME` or `PICTAG_INDEX` names the index,
which is `photos` by default. `--url` and `--ca-file` [connect to an engine](engines.md#connections).
`PICTAG_HOME` is the folder of the local node, the models and the caches, by default in the platform's data folder.
"""


def commands(command=None, name="pictag"):
    """Each command that does something, with its full name."""
    command = command or get_command(app)
    if not hasattr(command, "commands"):
        yield name, command
    for word, below in getattr(command, "commands", {}).items():
        yield from commands(below, f"{name} {word}")


def reference():
    described = set()
    return HEAD + "".join(_section(name, command, described) for name, command in commands())


def _section(name, command, described):
    """What means the same in several commands is described at the first of them."""
    own = [parameter for parameter in command.params if not parameter.name.startswith("shared_")]
    usage = [name, *(_name(parameter) for parameter in own if parameter.param_type_name == "argument")]
    items, repeated = "", []
    for parameter in own:
        item = f"- `{_name(parameter)}`: {_meaning(parameter)}\n"
        if item not in described:
            described.add(item)
            items += item
        elif parameter.param_type_name != "argument":
            repeated.append(f"`{parameter.opts[0]}`")
    if repeated:
        items += f"- {', '.join(repeated)}: As above.\n"
    return f"\n## `{' '.join(usage)}`\n\n{command.help}\n" + (f"\n{items}" if items else "")


def _name(parameter):
    choices = list(type(parameter.default)) if isinstance(parameter.default, Enum) else ()
    value = parameter.metavar or "|".join(choices) or parameter.name.upper()
    if parameter.param_type_name == "argument":
        return value if parameter.required or value.startswith("[") else f"[{value}]"
    flags = ", ".join([*parameter.opts, *parameter.secondary_opts])
    return flags if parameter.is_flag else f"{flags} {value}"


def _meaning(parameter):
    default = parameter.default
    is_told = default in (None, "", (), []) or isinstance(default, bool)
    return (parameter.help or "") + ("" if is_told else f" Default: `{default}`.")


if __name__ == "__main__":
    print(reference(), end="")
