"""Which of a unit's tracks continue visits that are in the log already.

Where units overlap they look at the same frames, so a track and a visit with a face at one place in one frame are one.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from math import hypot

import numpy as np

from surveil.boxes import iou
from surveil.monitor.motion import locate
from surveil.monitor.tracker import CLOSE, MIN_DETECTIONS, RELINK_REACH
from surveil.results import Portrait, Sighting
from surveil.scanning.work import Trace

SAME_BOX = 0.4  # intersection over union
MOMENT = 0.002  # seconds within which two times are one frame's
MAX_FOLLOW = 2.5  # seconds for which the tracker follows an unseen face at the lowest frame rate


@dataclass(eq=False)
class Join:
    """New sightings, and the logged visits that they follow and lead into; with neither, they are a new visit."""

    sightings: list[Sighting] = field(default_factory=list)
    earlier: int | None = None
    later: int | None = None
    portrait: Portrait | None = None


def stitch(
    traces: Iterable[Trace],
    logged: Mapping[int, list[Sighting]],
    own: tuple[float, float],
    relink: float,
    min_score: float,
) -> list[Join]:
    """logged: the neighbouring units' visits, as far as this unit overlaps them. own: its own start and stop."""
    traces = [piece for trace in traces for piece in _unbroken(trace, max(relink, MAX_FOLLOW))]
    traces = sorted(traces, key=lambda trace: (trace.sightings[0].time, trace.sightings[0].box))
    follows, leads, shared = _match(traces, logged, own)
    joins: list[Join] = []
    # Visits that no confirmed track holds, so that the unit's tracker could not relink them.
    loose = {Join(earlier=p): seen[-1] for p, seen in logged.items() if p not in {*follows.values(), *leads.values()}}
    for number, trace in enumerate(traces):
        earlier, later = follows.get(number), leads.get(number)
        after = logged[earlier][-1].time if earlier is not None else -np.inf
        before = logged[later][0].time if later is not None else np.inf
        fresh = [s for s in trace.sightings if after + MOMENT < s.time < before - MOMENT and (number, s) not in shared]
        join = Join([], earlier, later)
        if earlier is None:
            while fresh and fresh[0].time < own[0] and fresh[0].score <= min_score:  # too weak to begin a visit
                del fresh[0]
            if not fresh or fresh[-1].time < own[0] - MOMENT or fresh[0].time >= own[1]:
                continue
            if found := _nearest(loose, fresh[0], relink, RELINK_REACH if trace.confirmed else CLOSE):
                join, found.later = found, later
                del loose[found]
            elif not trace.confirmed and later is None:
                continue
        if not join.sightings and join not in joins:
            joins.append(join)
        join.sightings += fresh
        join.portrait = trace.portrait or join.portrait
        if not trace.confirmed and later is None:
            loose[join] = trace.sightings[-1]
    return [join for join in joins if join.sightings or None not in (join.earlier, join.later)]


def _unbroken(trace: Trace, gap: float) -> Iterator[Trace]:
    """Someone who stood still in the lead-in was taken for a poster, which is remembered for longer than a visit is."""
    sightings = trace.sightings
    breaks = [i for i in range(1, len(sightings)) if sightings[i].time - sightings[i - 1].time > gap + MOMENT]
    for start, stop in pairwise([0, *breaks, len(sightings)]):
        if stop - start >= MIN_DETECTIONS:
            yield (
                trace._replace(sightings=sightings[start:stop])
                if stop == len(sightings)
                else Trace(sightings[start:stop], False, None)
            )


def _match(
    traces: list[Trace], logged: Mapping[int, list[Sighting]], own: tuple[float, float]
) -> tuple[dict[int, int], dict[int, int], set[tuple[int, Sighting]]]:
    """By a trace's number, the visit that it follows and the one that it leads into; and the sightings they share."""
    by_moment = defaultdict(list)
    for person, sightings in logged.items():
        for sighting in sightings:
            by_moment[round(sighting.time / MOMENT)].append((person, sighting.box))
    claims, shared = [], set()
    for number, trace in enumerate(traces):
        for sighting in trace.sightings:
            moment = round(sighting.time / MOMENT)
            if faces := [face for near in (moment - 1, moment, moment + 1) for face in by_moment.get(near, ())]:
                overlaps = iou(np.array([sighting.box]), np.array([box for _, box in faces]))[0]
                if overlaps.max() > SAME_BOX:
                    claims.append((sighting.time, number, faces[overlaps.argmax()][0]))
                    shared.add((number, sighting))
    # Trackers may have differed earlier on: what counts is who is who nearest to the cut.
    middle = sum(own) / 2
    follows: dict[int, int] = {}
    leads: dict[int, int] = {}
    for time, number, person in sorted(claims, key=lambda claim: abs(claim[0] - middle)):
        side = follows if logged[person][0].time < middle and time < own[1] else leads
        if number not in side and person not in side.values():
            side[number] = person
    return follows, leads, shared


def _nearest(loose: Mapping[Join, Sighting], first: Sighting, seconds: float, reach: float) -> Join | None:
    x, y, size = locate(first.box)
    best = None
    for join, last in loose.items():
        last_x, last_y, _ = locate(last.box)
        widths = hypot(x - last_x, y - last_y) / size
        if 0 < first.time - last.time <= seconds and widths < reach:
            best, reach = join, widths
    return best
