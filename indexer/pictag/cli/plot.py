"""An evaluation drawn as the paper's Figures 4 and 5."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from dcmrm.errors import FileError, StateError, UsageError
from pictag.evaluation import SystemReport
from pictag.photo import AnyPath

FORMATS = (".png", ".svg", ".pdf")


def check_plot(path: AnyPath) -> None:
    """Refuse a plot that cannot be drawn, before the long work."""
    if Path(path).suffix.lower() not in FORMATS:
        raise UsageError(f"Cannot draw {path}: end its name with one of {', '.join(FORMATS)}.")
    if not Path(path).parent.is_dir():
        raise FileError(f"Cannot draw {path}: its folder does not exist.")
    if Path(path).exists() and b"atplotlib" not in Path(path).read_bytes():
        raise FileError(f"{path} exists and is not an earlier plot. Choose another name.")
    if find_spec("matplotlib") is None:
        raise StateError("A plot needs matplotlib. Install it with `pip install matplotlib`.")


def draw_plot(systems: Sequence[SystemReport], path: AnyPath) -> None:
    """Precision, recall and N+ on the left, and P@m on the right."""
    check_plot(path)
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 4.2), layout="constrained")
    bars, curves = figure.subplots(1, 2)
    places = np.arange(len(systems))
    for shift, name in ((-0.2, "precision"), (0.2, "recall")):
        drawn = bars.bar(places + shift, [getattr(each, name) for each in systems], 0.4, label=name)
        bars.bar_label(drawn, fmt="%.2f")
    bars.set_xticks(places, [f"{each.system}\nN+ {each.words_found}" for each in systems])
    bars.set(title="Mean over the words", ylim=(0, 1.05))
    for each in systems:
        curves.plot(list(each.precision_at), list(each.precision_at.values()), marker="o", label=each.system)
    curves.set(title="Precision of the first m photos for a word", xlabel="m", ylim=(0, None))
    bars.legend()
    curves.legend()
    figure.savefig(path)
