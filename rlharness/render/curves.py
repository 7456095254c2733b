"""Learning curves with their bands."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from rlharness.analysis.comparison import Ranking
from rlharness.analysis.summary import Summary
from rlharness.arrays import Array
from rlharness.errors import one_of
from rlharness.render.charts import COLOURS, GREY, line_style, new_figure, shortened, style
from rlharness.render.policy import env_name

_AXIS_LABELS = {
    "return": "Return per episode (undiscounted)",
    "length": "Steps per episode",
    "reward_collected": "Reward collected",
    "episodes_finished": "Episodes finished",
}


def learning_curves(ranking: Ranking, **options: Any) -> Figure:
    """The leaders get colours and bands, and the rest are grey."""
    options.setdefault("title", env_name(ranking.first.params))
    return draw_curves([(row.label, row.run) for row in ranking.leaders], **options)


@style()
def draw_curves(
    runs: Sequence[tuple[str, Summary]],
    title: str,
    curve: str | None = None,
    centre: str = "median",
    less: float = 0,
    ylabel: str | None = None,
    ylim: Sequence[float] | None = None,
) -> Figure:
    """`less` is subtracted from the curve, and `centre` is median or mean."""
    first = runs[0][1]
    curve = one_of("curve", curve or first.curve_names[0], first.curve_names)
    name = f"{curve}.{one_of('centre', centre, ('median', 'mean'))}"
    bands = [run.bands[name] - less for _, run in runs]
    figure = new_figure()
    axes = figure.subplots()
    legend: list[tuple[Any, str]] = []
    for number, ((label, run), (middle, low, high)) in enumerate(
        zip(runs, bands[: len(COLOURS)], strict=False)
    ):
        look = line_style(number)
        axes.fill_between(run.times, low, high, color=look["color"], alpha=0.2, linewidth=0)
        marker = "o" if len(run.times) < 10 else ""
        legend.append((*axes.plot(run.times, middle, marker=marker, **look), shortened(label)))
    if others := [np.column_stack([first.times, band[0]]) for band in bands[len(COLOURS) :]]:
        lines = LineCollection(others, colors=GREY, linewidths=0.6, zorder=0)
        legend.append((axes.add_collection(lines), f"{len(others)} others"))

    best = first.best_return if curve == "return" else None
    if best is not None:
        line = axes.axhline(best, color="#555555", linewidth=1, linestyle=(0, (1, 2)))
        legend.append((line, f"best possible, {best:.4g}"))
    if ylim is not None:
        axes.set_ylim(*ylim)
    elif first.budget.unit == "episodes":
        axes.set_ylim(*_readable_range(np.array(bands[: len(COLOURS)]), best))
    axes.set_xlabel(first.budget.unit.capitalize())
    axes.set_ylabel(ylabel or _AXIS_LABELS[curve])
    band = "approximate 95% band" if centre == "mean" else "95% band"
    what = f"{centre.capitalize()} over seeds, with its {band}"
    if np.isnan(bands[0][1]).all():
        what = f"{centre.capitalize()} over seeds; too few for a band"
    axes.set_title(f"{title}\n{what}")
    figure.legend(*zip(*legend, strict=True), loc="outside right center")
    return figure


def _readable_range(bands: Array, best: float | None) -> tuple[float, float]:
    """Leaves the first twentieth out, as a few dreadful early episodes would flatten the rest."""
    later = bands[:, 0, bands.shape[2] // 20 :]
    low, high = np.percentile(later, 1), later.max()
    high = high if best is None else max(high, best)
    reach = high - low or 1.0
    lowest, highest = np.nanmin(bands), max(np.nanmax(bands), high)
    return max(low - reach / 2, lowest) - reach / 20, min(high + reach / 2, highest) + reach / 20
