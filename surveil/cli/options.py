"""Options that several commands share. Options override the settings file, which overrides the defaults."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, get_args

import click

from surveil.config import Config, load_config
from surveil.detection.settings import DetectorSettings, Mode
from surveil.errors import SettingsError

Command = Callable[..., Any]

SETTINGS_FILE = "surveil.settings_file"  # the key of --config's path in the context's `meta`


def _default(name: str) -> str:
    return f"[default: {DetectorSettings.model_fields[name].default}]"


_DETECTOR_OPTIONS = {
    "model": click.option("--model", metavar="NAME|FILE", help=f"A shipped model or your own. {_default('model')}"),
    "mode": click.option("--mode", type=click.Choice(get_args(Mode)), help=f"Which cascades run. {_default('mode')}"),
    "verify": click.option("--verify/--no-verify", default=None, help="Check the cascades' faces with the verifier."),
    "min_face": click.option("--min-face", type=float, metavar="PX", help=f"Narrowest face. {_default('min_face')}"),
    "min_score": click.option("--min-score", type=float, metavar="S", help=f"Lowest score. {_default('min_score')}"),
    "threads": click.option("--threads", type=int, metavar="N", help="Detector threads. [default: one a core]"),
}


def _load(context: click.Context, _option: click.Parameter, path: Path | None) -> Config:
    context.meta[SETTINGS_FILE] = path
    return load_config(path)


def config_option(command: Command) -> Command:
    """Add --config. The command receives `config`, a `Config`."""
    return click.option(
        "--config",
        type=click.Path(path_type=Path),
        metavar="FILE",
        callback=_load,
        help="Settings; `surveil config` prints them all.",
    )(command)


def detector_options(command: Command) -> Command:
    """Add --config and the detector's options. The command receives only `config`, with the options applied."""

    @wraps(command)
    def configured(**arguments: Any) -> Any:
        for name in _DETECTOR_OPTIONS:
            if (value := arguments.pop(name)) is not None:
                try:
                    arguments["config"] = arguments["config"].override("detector", {name: value})
                except SettingsError as error:
                    raise SettingsError(str(error).replace(name, f"--{name.replace('_', '-')}", 1)) from None
        return command(**arguments)

    decorated: Command = configured
    for option in reversed(_DETECTOR_OPTIONS.values()):
        decorated = option(decorated)
    return config_option(decorated)


db_option = click.option(
    "--db", type=click.Path(path_type=Path), metavar="FILE", help="The SQLite log. [default: surveil.db]"
)
