"""What each state of a source is called on the screen."""

from surveil.gui.text import cause, position
from surveil.gui.video_view import Status
from surveil.viewing.player import Player
from surveil.viewing.running import Feed, Viewing

COMPILING = "Compiling the detector", "This is done once for this processor; later runs start at once."


def opening_status(viewing: Viewing) -> Status:
    """Before there is any feed."""
    if viewing.error:
        return Status("Cannot start", f"{cause(viewing.error)}\n\nF5 tries again.", blocking=True, bad=True)
    return Status("Starting…", "Loading the detector and opening the log.", blocking=True)


def feed_status(viewing: Viewing, feed: Feed, compiling: bool) -> Status | None:
    history, player = feed.history, feed.player
    blocking = not (player and player.moment.frame)  # a recording can be looked at without its analysis
    if viewing.error:
        return Status("Stopped", f"{cause(viewing.error)}. F5 tries again.", blocking, bad=True)
    if history.state == "failed":
        return Status("Failed", history.message, blocking, bad=True)
    if history.state == "reconnecting":
        return Status("Reconnecting…", history.message, blocking=True, bad=True)
    if history.state == "connecting" and compiling:
        return Status(*COMPILING, blocking)
    if player:
        return player_status(player)
    if history.state == "connecting":
        return Status("Connecting…", blocking=True)
    return Status("End of recording") if history.state == "ended" else None


def player_status(player: Player) -> Status | None:
    if player.error:
        return Status("Cannot be played", cause(player.error), blocking=True, bad=True)
    if not player.moment.frame:
        return Status("Opening…", blocking=True)
    if player.listing and player.reel:
        return Status("Seeking…", f"The file has been read up to {position(player.reel.times[-1])}.")
    if player.moment.frame.time > player.notes.reach + 1e-5:
        return Status("Not counted yet", f"The analysis is at {position(max(player.notes.reach, 0))}.")
    if player.at_end and not player.playing:
        return Status("End of recording", "Space plays it again.")
    return Status("Playing as fast as it is analysed") if player.waiting and player.playing else None
