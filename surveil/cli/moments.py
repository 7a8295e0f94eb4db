"""Dates and times on the command line."""

from datetime import date, datetime, time, timedelta

import click


def moment(_context: click.Context, option: click.Parameter, text: str | None) -> float | None:
    """A time as a timestamp. A bare day means its start, or for --to its end."""
    if text is None:
        return None
    days = {"today": date.today(), "yesterday": date.today() - timedelta(days=1)}
    try:
        moment = datetime.combine(days[text], time()) if text in days else datetime.fromisoformat(text)
        if not 1970 < moment.year < 9999:
            raise ValueError
    except ValueError:
        raise click.BadParameter(f"{text!r} is not like 2026-03-14, '2026-03-14 09:30', today or yesterday") from None
    whole_day = option.name == "stop" and len(text) <= len("2026-03-14")
    return (moment + timedelta(days=whole_day)).timestamp()
