"""Draws each model's speed beside its fastest peer."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

Ratios = dict[str, list[float]]  # By model: on one thread, and on two.


def draw(groups: dict[str, Ratios], caption: str, path: Path) -> None:
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "tegula", "font.size": 9})
    rows = max(map(len, groups.values()))
    figure = Figure(figsize=(4.6 * len(groups), 1.3 + 0.3 * rows), layout="constrained")
    panels = figure.subplots(1, len(groups), sharex=True, squeeze=False)[0]
    for axes, (title, ratios) in zip(panels, groups.items(), strict=True):
        names = sorted(ratios, key=lambda name: ratios[name])
        for i, (label, colour) in enumerate((("1 thread", "#b5452a"), ("2 threads", "#e3a58f"))):
            places = [row + 0.2 - 0.4 * i for row in range(len(names))]
            bars = axes.barh(places, [ratios[n][i] for n in names], 0.4, label=label, color=colour)
            axes.bar_label(bars, fmt="%.2f", padding=2, fontsize=7)
        axes.set_yticks(range(len(names)), names, parse_math=False)
        axes.axvline(1, color="black", linewidth=0.8)
        axes.spines[["top", "right"]].set_visible(False)
        axes.margins(x=0.1)
        axes.set_title(f"{title} models")
    panels[-1].legend(loc="lower right", frameon=False)
    figure.supxlabel(caption, fontsize=9)
    figure.savefig(path, metadata={"Date": None, "Creator": None})
