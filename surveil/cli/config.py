"""`surveil config`: the commented defaults, as a file to start from."""

import click

from surveil.resources import ASSETS


@click.command()
def config() -> None:
    """Print a settings file with every default and what it means: surveil config > shop.yaml"""
    click.echo((ASSETS.parent / "config.yaml").read_text(encoding="utf-8"), nl=False)
