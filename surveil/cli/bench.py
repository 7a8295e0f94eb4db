"""`surveil bench`: how fast this machine runs surveil, and the peers beside it."""

import json
import logging
import shlex
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from surveil.cli.options import SETTINGS_FILE, detector_options
from surveil.config import Config
from surveil.errors import SettingsError
from surveil.replacing import replacing

log = logging.getLogger(__name__)

PARTS = "frame", "settings", "pipeline", "start-up"
_INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
_OUTPUT = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("videos", nargs=-1, type=_INPUT, metavar="[VIDEO]...")
@click.option("--only", "parts", multiple=True, type=click.Choice(PARTS), help="Run this part alone; repeatable.")
@click.option("--peer", "peer_options", multiple=True, metavar="NAME=COMMAND", help="Time this too; {} is the video.")
@click.option("--yunet", type=_INPUT, help="YuNet's ONNX weights, to time it through OpenCV.")
@click.option("--repeats", type=click.IntRange(1, 1000), default=3, show_default=True, help="Report their median.")
@click.option("--json", "json_file", type=_OUTPUT, help="Also write the figures here.")
@click.option("--plot", "plot_file", type=_OUTPUT, help="Also draw them, as a PNG file.")
@detector_options
def bench(
    videos: tuple[Path, ...],
    parts: tuple[str, ...],
    peer_options: tuple[str, ...],
    yunet: Path | None,
    repeats: int,
    json_file: Path | None,
    plot_file: Path | None,
    config: Config,
) -> int:
    """Time surveil on videos, or on the demo's scene both busy and idle, beside whichever peers are installed.

    \b
    frame     one call of the detector, and of each peer
    settings  the same by frame size, smallest face, mode, model and threads, on the first video
    pipeline  `surveil run` as a whole process, decoding alone, and each peer
    start-up  the commands on one picture
    """
    from surveil.bench import peers, timings  # --help should not wait for these
    from surveil.bench.calls import compare_calls
    from surveil.bench.footage import demo_footage, read_footage
    from surveil.bench.processes import PLACEHOLDER, Command, Processes, module
    from surveil.detection.settings import cores

    parts, settings = parts or PARTS, config.detector
    settings_file = click.get_current_context().meta.get(SETTINGS_FILE)
    _check_outputs(json_file, plot_file, [*videos, yunet, Path(settings.model), settings_file, config.log.db])
    built_in = {name: peers.load(name, settings.min_face, yunet) for name in peers.installed(yunet)}
    script, details = module(peers.__name__), (PLACEHOLDER, str(settings.min_face), str(yunet))
    commands: dict[str, Command] = {name: (*script, name, *details) for name in built_in}
    for name, words in (_parse_peer(option, PLACEHOLDER) for option in peer_options):
        if name in commands:
            raise SettingsError(f"--peer: two peers are named {name!r}")
        commands[name] = words
    if not commands:
        log.info("No peer is installed here; --yunet and --peer add some.")
    with ExitStack() as stack:
        json_draft, plot_draft = (path and stack.enter_context(replacing(path)) for path in (json_file, plot_file))
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="surveil-")))
        clips = [read_footage(video, str(video)) for video in videos] or demo_footage(folder)
        threads = settings.threads or cores()
        processes = Processes(config, threads, commands, repeats, folder)

        def measure() -> Iterator[timings.Comparison]:
            for clip in clips:
                vary = "settings" in parts and clip is clips[0]
                if vary or "frame" in parts:
                    yield compare_calls(clip, settings, threads, built_in, repeats, vary)
                if "pipeline" in parts:
                    yield processes.compare_pipeline(clip)
            if "start-up" in parts:
                yield processes.compare_start_up(clips[0])

        machine, comparisons = timings.describe_machine(), []
        click.echo(", ".join(f"{key} {value}" for key, value in machine.items()) + "\n")
        for comparison in measure():
            click.echo(comparison.text())
            comparisons.append(comparison)
        if json_draft:
            records = [comparison.record() for comparison in comparisons]
            report = {"machine": machine, "detector": settings.model_dump(), "comparisons": records}
            json_draft.write_text(json.dumps(report, indent=1) + "\n")
        if plot_draft:
            timings.plot(comparisons, plot_draft)
    return 1 if processes.failed else 0


def _parse_peer(option: str, placeholder: str) -> tuple[str, list[str]]:
    name, _, command = option.partition("=")
    if not name or placeholder not in command:
        raise SettingsError(f"--peer: expected NAME=COMMAND, with {placeholder} where the command takes the video")
    try:
        return name, shlex.split(command)
    except ValueError as error:
        raise SettingsError(f"--peer {name}: {str(error).lower()}") from None


def _check_outputs(json_file: Path | None, plot_file: Path | None, inputs: Sequence[Path | None]) -> None:
    if plot_file and plot_file.suffix.lower() != ".png":
        raise SettingsError("--plot: the file's name must end in .png")
    taken = {path.resolve() for path in inputs if path}
    for option, path in ("--json", json_file), ("--plot", plot_file):
        if path and path.resolve() in taken:
            raise SettingsError(f"{option} would overwrite {path}")
        taken |= {path.resolve()} if path else set()
