"""The experiments by name, and their report."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from typing import NamedTuple

from surveil.evaluation.plots import plot
from surveil.experiments import missing, occlusions, poses, specific, times
from surveil.experiments.lab import Findings, Lab


class Experiment(NamedTuple):
    run: Callable[[Lab], Findings]
    sets: tuple[str, ...]


EXPERIMENTS = {
    "costs": Experiment(missing.costs, ("cmu",)),
    "posteriors": Experiment(missing.posteriors, ("cmu",)),
    "neighbours": Experiment(missing.neighbours, ("cmu",)),
    "occlusions": Experiment(occlusions.occlusions, ("masks", "sunglasses")),
    "map": Experiment(occlusions.performance, ()),
    "scene": Experiment(occlusions.scene, ("doorway",)),
    "poses": Experiment(poses.poses, ("pose",)),
    "specific": Experiment(specific.specific, ("masks", "pose")),
    "times": Experiment(times.times, ("masks", "pose")),
}


def run(lab: Lab, names: Sequence[str]) -> Iterator[str]:
    """Each experiment's tables as Markdown. They are also written to NAME.md, beside NAME.json and NAME.png."""
    for needed in (needed for name in names for needed in EXPERIMENTS[name].sets):
        lab.open_set(needed)  # a bad set should not wait for the experiments before it
    for name in names:
        tables, charts = EXPERIMENTS[name].run(lab)
        path = lab.notebook.folder / name
        text = "\n".join([f"## {name}\n", *(table.text() for table in tables)])
        path.with_suffix(".md").write_text(text + (f"\n![{name}]({name}.png)\n" if charts else ""), "utf-8")
        figures = {"tables": list(map(asdict, tables)), "charts": list(map(asdict, charts))}
        path.with_suffix(".json").write_text(json.dumps(figures) + "\n", "utf-8")
        if charts:
            plot(charts, path.with_suffix(".png"))
        yield text
