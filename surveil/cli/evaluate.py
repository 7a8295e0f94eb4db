"""`surveil evaluate`."""

import json
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click
from click.core import ParameterSource

from surveil.cli.options import detector_options
from surveil.cli.sequences import ground_truth, open_sequence, timed
from surveil.config import Config
from surveil.datasets.labels import classes
from surveil.datasets.pictures import full
from surveil.errors import SettingsError
from surveil.evaluation.comparison import Comparison, Entry, file_names
from surveil.evaluation.curves import Curve, removing_levels
from surveil.evaluation.matching import Criterion, Measure
from surveil.evaluation.outcome import Outcome, detect
from surveil.evaluation.recorded import as_found, read_recorded
from surveil.evaluation.sets import LabelledSet
from surveil.evaluation.tracks import Tracking, score_tracks
from surveil.session import watch
from surveil.training.progress import progress

if TYPE_CHECKING:
    from surveil.cascade.model import Model

log = logging.getLogger(__name__)

FALSE_PER_IMAGE = 0.1
ENOUGH = 10  # false positives per image, past which no more levels are removed
_PATH = click.Path(path_type=Path)

Measured = tuple[Outcome, Curve, Tracking | None]


def _repeatable(*names: str) -> Callable[[click.Command], click.Command]:
    """Lets shared options be given several times. The command receives each as a tuple, under its plural."""

    def collect(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> None:
        context.params[f"{option.name}s"] = tuple(dict.fromkeys(values))

    def decorate(command: click.Command) -> click.Command:
        for option in command.params:
            if isinstance(option, click.Option) and option.name in names:
                option.multiple, option.callback, option.help = True, collect, f"{option.help} Repeat to compare."
        return command

    return decorate


@_repeatable("model", "mode")
@click.command()
@click.argument("labels", nargs=-1, required=True, type=_PATH)
@detector_options
@click.option(
    "--detections", multiple=True, type=_PATH, metavar="FILE", help="Score saved JSON Lines; may be repeated."
)
@click.option("--match", type=click.Choice(get_args(Measure)), default="f", show_default=True, help="Overlap measure.")
@click.option("--overlap", type=float, default=0.5, show_default=True, help="What a match must exceed.")
@click.option("--false-per-image", type=float, metavar="F", help="Sets the threshold, on the first set. [default: 0.1]")
@click.option("--ignore-below", type=float, default=0, metavar="PX", help="Ignore labelled faces narrower than this.")
@click.option(
    "--class", "kinds", multiple=True, metavar="NAME", help="Only boxes of this class are faces; may be repeated."
)
@click.option("--by", multiple=True, metavar="ATTRIBUTE", help="Recall by this. [default: all that have few values]")
@click.option(
    "--remove-levels", type=click.IntRange(0), default=0, metavar="N", help="Extend curves, a level at a time."
)
@click.option("--video", type=_PATH, metavar="PATH", help="The frames that MOTChallenge labels belong to.")
@click.option("--track/--no-track", default=True, help="On a sequence, also run the tracker for IDF1.")
@click.option("--out", type=_PATH, metavar="FOLDER", help="Write the plots, galleries and results.json here.")
@click.option(
    "--gallery", type=click.IntRange(0, 400), default=24, metavar="N", help="Mistakes of each kind. [default: 24]"
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object in place of the tables.")
def evaluate(labels: tuple[Path, ...], config: Config, out: Path | None, as_json: bool, **options: Any) -> None:
    """Score models on labelled sets: COCO, Pascal VOC, YOLO, WIDER, FDDB, or a MOTChallenge sequence.

    Each detector gets one threshold for all the sets: --min-score if that is given, and otherwise the lowest that
    keeps the first set at --false-per-image.
    """
    fixed = click.get_current_context().get_parameter_source("min_score") is ParameterSource.COMMANDLINE
    rate = FALSE_PER_IMAGE if options["false_per_image"] is None else options["false_per_image"]
    if fixed and options["false_per_image"] is not None:
        raise SettingsError("give --min-score or --false-per-image, not both")
    if not (0 <= rate < 1e6 and 0 <= options["overlap"] < 1):
        raise SettingsError("--false-per-image must be 0 or more, and --overlap from 0 to under 1")
    sets = _open_sets(labels, config, options)
    detectors = _detectors(config, Criterion(options["match"], options["overlap"]), options)
    if out:
        out.mkdir(parents=True, exist_ok=True)
    thresholds = dict.fromkeys(detectors, config.detector.min_score) if fixed else {}
    records = {}
    for labelled, stem in zip(sets, file_names([one.name for one in sets]), strict=True):
        entries = []
        for name, measure in detectors.items():
            outcome, curve, tracking = measure(labelled)
            threshold = thresholds.setdefault(name, outcome.threshold_for(outcome.allowance(rate)))
            entries.append(Entry(name, outcome, curve, threshold, tracking))
        comparison = Comparison(labelled, entries, options["by"])
        records[labelled.name] = comparison.record()
        for table in () if as_json else comparison.tables():
            click.echo(table.text())
        if out:
            comparison.draw(out / stem, options["gallery"])
    results = json.dumps({"match": options["match"], "overlap": options["overlap"], "sets": records})
    if as_json:
        click.echo(results)
    if out:
        (out / "results.json").write_text(results + "\n", "utf-8")
    log.info(
        f"Wrote the plots and galleries to {out}" if out else "--out FOLDER writes ROC and FROC plots, and galleries"
    )


def _open_sets(paths: Sequence[Path], config: Config, options: dict[str, Any]) -> list[LabelledSet]:
    truths = [ground_truth(path) for path in paths]
    if options["video"] and sum(map(bool, truths)) != 1:
        raise SettingsError("--video goes with one file of MOTChallenge labels")
    sets = [
        open_sequence(name, truth, options["video"], config.capture) if truth else LabelledSet.of_pictures(name, path)
        for name, path, truth in zip(_distinct([_set_name(path) for path in paths], paths), paths, truths, strict=True)
    ]
    images = [image for one in sets for image in one.labels]
    attributes = sorted({name for image in images for known in image.attributes for name in known})
    for option, given, known in ("--class", options["kinds"], classes(images)), ("--by", options["by"], attributes):
        if unknown := [name for name in given if name not in known]:
            raise SettingsError(
                f"{option}: the labels have no {unknown[0]!r}; they have {', '.join(known[:20]) or 'none'}"
            )
    if options["kinds"]:
        sets = [replace(one, labels=[image.of_classes(options["kinds"]) for image in one.labels]) for one in sets]
    return [one.ignoring_below(options["ignore_below"]) for one in sets]


def _set_name(path: Path) -> str:
    parts = (*full(path).parent.parts, full(path).name if path.is_dir() else path.stem.removesuffix(".gt"))
    plain = ("annotations", "_annotations.coco", "labels", "images", "gt")
    return next(part for part in reversed(parts) if part.lower() not in plain)


def _distinct(names: list[str], paths: Sequence[Path | str]) -> list[str]:
    """The whole path, where a short name would stand for two."""
    chosen = [name if names.count(name) == 1 else str(path) for name, path in zip(names, paths, strict=True)]
    if len(set(chosen)) < len(chosen):
        raise SettingsError(f"{max(chosen, key=chosen.count)} is given twice")
    return chosen


def _detectors(
    config: Config, criterion: Criterion, options: dict[str, Any]
) -> dict[str, Callable[[LabelledSet], Measured]]:
    saved, modes = options["detections"], options["modes"] or (config.detector.mode,)
    models = options["models"] or (() if saved and not options["modes"] else (config.detector.model,))
    names = _distinct([Path(path).stem for path in (*models, *saved)], [*models, *saved])
    detectors: dict[str, Callable[[LabelledSet], Measured]] = {}
    for (name, model), mode in product(zip(names, models, strict=False), modes):
        from surveil.cascade.storage import load_model  # scoring a file should not wait for the detector

        chosen = config.override("detector", {"model": model, "mode": mode})
        live = _Live(f"{name} {mode}" if len(modes) > 1 else name, load_model(model), chosen, criterion)
        detectors[live.name] = replace(live, removed=options["remove_levels"], track=options["track"]).measure
    for name, path in zip(names[len(models) :], saved, strict=True):
        detectors[name] = _Saved(path, criterion).measure
    return detectors


@dataclass(frozen=True)
class _Live:
    name: str
    model: "Model"
    config: Config
    criterion: Criterion
    removed: int = 0
    track: bool = True

    def measure(self, labelled: LabelledSet) -> Measured:
        outcome = self._outcome(self.model, labelled)
        curve = removing_levels(
            Curve.of(outcome),
            self.model,
            lambda model: Curve.of(self._outcome(model, labelled)),
            range(1, self.removed + 1),
            ENOUGH * len(labelled),
        )
        return outcome, curve, self._tracking(labelled, labelled.video) if labelled.video and self.track else None

    def _outcome(self, model: "Model", labelled: LabelledSet) -> Outcome:
        from surveil.detection.detector import Detector

        detector = Detector(model, min_score=0, **self.config.detector.model_dump(exclude={"model", "min_score"}))
        found = progress(detect(detector, labelled), f"{labelled.name}: {self.name}", len(labelled))
        return Outcome.judge(labelled, found, self.criterion)

    def _tracking(self, labelled: LabelledSet, video: Path) -> Tracking:
        """As `run` would, but with none of the settings' log, broker or metrics."""
        config = self.config
        quiet = Config(detector=config.detector, tracker=config.tracker, capture=timed(config.capture, video))
        results = progress(watch(video.absolute(), config=quiet), f"{labelled.name}: tracking", len(labelled))
        faces = {result.frame.index: result.records() for result in results if result.frame}
        return score_tracks(labelled.labels, (faces.get(index, []) for index in range(len(labelled))), self.criterion)


@dataclass(frozen=True)
class _Saved:
    path: Path
    criterion: Criterion

    def measure(self, labelled: LabelledSet) -> Measured:
        frames = read_recorded(self.path, labelled)
        outcome = Outcome.judge(labelled, map(as_found, frames), self.criterion)
        tracked = labelled.video and any(face["person"] for faces in frames for face in faces)
        return outcome, Curve.of(outcome), score_tracks(labelled.labels, frames, self.criterion) if tracked else None
