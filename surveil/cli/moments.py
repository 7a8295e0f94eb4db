"""Dates and times on the command line."""

from datetime import date, datetime, time, timedelta

import click


def timestamp(text: str | None, end: bool = False) -> float | None:
    """A local time, unless it names its zone. A bare day means its start, or its `end`."""
    if text is None:
        return None
    days = {"today": date.today(), "yesterday": date.today() - timedelta(days=1)}
    try:
        given = datetime.combine(days[text], time()) if text in days else datetime.fromisoformat(text)
        if not 1970 < given.year < 9999:
            raise ValueError
    except ValueError:
        raise click.BadParameter(f"{text!r} is not like 2026-03-14, '2026-03-14 09:30', today or yesterday") from None
    return (given + timedelta(days=end and len(text) <= len("2026-03-14"))).timestamp()


def moment(_context: click.Context, option: click.Parameter, text: str | None) -> float | None:
    """`timestamp` as an option's callback."""
    return timestamp(text, end=option.name == "stop")
