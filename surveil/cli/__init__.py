"""The `surveil` command. Each subcommand is the function of its own name in the module of that name."""

import gc
import io
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module

import click

from surveil.credentials import redact
from surveil.errors import SurveilError

# The summaries stand here so that --help imports no subcommand.
COMMANDS = {
    "demo": "Run on a built-in scene, with no camera or download.",
    "run": "Watch cameras, streams or videos: detect, track, count and log.",
    "detect": "Find the faces in images, folders or videos; print JSON Lines.",
    "scan": "Work through recordings into the log, as fast as possible.",
    "report": "Read the log: visits, counts and uptime.",
    "export": "Write a video with overlays or blurred faces, a clip, or a contact sheet.",
    "train": "Train a cascade from labelled faces and backgrounds.",
    "adapt": "Derive a McCascade for an occlusion or a pose.",
    "evaluate": "Score models on labelled sets: tables, ROC and FROC plots.",
    "experiments": "Repeat the experiments of the McCascade paper.",
    "bench": "Time surveil on this machine, beside whichever peers are installed.",
    "config": "Print a settings file with every default.",
}


@contextmanager
def uncollected() -> Iterator[None]:
    """For imports: what they make lasts, and the garbage collector would look through it many times."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        with uncollected():
            return getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name) if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


class _Messages(logging.Handler):
    """Writes to whatever standard error is now, so that a progress bar can redirect it."""

    def emit(self, record: logging.LogRecord) -> None:
        try:
            click.echo(self.format(record), file=sys.stderr)
        except OSError:  # a full disk under the messages must not stop the counting
            self.handleError(record)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="surveil")
def surveil() -> None:
    """Detect, track and count faces in video, without identifying anyone."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status: 0, 2 for bad usage or settings, or 1."""
    os.environ.setdefault("OPENCV_LOG_LEVEL", "OFF")  # failures get our one line, not OpenCV's as well
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin on the detector's cores
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # it would read the metadata of every installed package
    gc.set_threshold(20_000)  # later imports too make many objects and no garbage
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # results are UTF-8 in any locale
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    logger, handler = logging.getLogger("surveil"), _Messages()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        return surveil.main(arguments, prog_name="surveil", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except click.ClickException as error:
        message, status = error.format_message(), error.exit_code
    except SurveilError as error:
        message, status = str(error), error.status
    except OSError as error:
        message, status = ": ".join(map(str, filter(None, (error.filename, error.strerror or error)))), 1
    except MemoryError:
        message, status = "out of memory", 1
    except click.Abort:
        message, status = "interrupted", 1
    finally:
        logger.removeHandler(handler)
    for argument in arguments:  # click quotes the arguments that it refuses
        message = message.replace(argument, redact(argument))
    click.echo(f"surveil: {' '.join(message.splitlines())}", err=True)
    return status
