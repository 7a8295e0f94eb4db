"""Failures that a user can mend. Each message is one line that names the cause."""


class SurveilError(Exception):
    """The commands print these without a traceback, and exit with `status`."""

    status = 1


class InputError(SurveilError, ValueError):
    """A picture, video, label or model cannot be used."""


class SettingsError(SurveilError, ValueError):
    """An option or a setting is unknown or has a bad value."""

    status = 2
