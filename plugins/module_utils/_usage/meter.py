"""Measures holders. The number of queries depends on the sources and the distinct windows, and not on the devices.

Only tracing in a very large fleet takes more.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from .._core.deadline import Deadline
from .._core.errors import ActionFailed
from .._core.times import format_duration
from .attribution import Attribution, DeviceKey, Sighting, first_of
from .client import Prometheus
from .judgement import Judgement
from .reading import Device, Holder, Reading, Reason, State
from .sources import Source
from .survey import Survey
from .tracing import Wanted, quiet_seconds

Devices = dict[DeviceKey, list[Sighting]]

# A window has at least two slices of whole seconds.
_SHORTEST_WINDOW = 2
_SHARED = (Reason.SHARED, "its device is shared, or its series name another holder too")
_CAUTION = {State.BUSY: 0, State.UNMEASURED: 1, State.STALLED: 2, State.QUIET: 3}


class PrometheusMeter:
    def __init__(self, server: Prometheus, deadline: Deadline, sources: Sequence[Source], matchers: Mapping[str, str]):
        self._server, self._deadline, self._sources, self._matchers = server, deadline, sources, matchers

    def read(self, holders: Sequence[Holder], now: float, *, replay: bool = False) -> dict[str, Reading]:
        """Windows end at the server's own time, so a wrong clock hides no work. In a replay they end at `now`."""
        if not holders:
            return {}
        try:
            self._server.begin()
            end = now if replay else self._server.clock()
            # Versions of Prometheus differ on whether a range includes its start, so none starts on a whole second.
            found = self._read(holders, now, round(end, 3) + (0.001 if round(end, 3) % 1 == 0 else 0))
        except ActionFailed as failure:
            return {each.id: Reading.unmeasured(each, Reason.SERVER_FAILED, str(failure)) for each in holders}
        return {each.id: _most_cautious(each, found[each.id]) for each in holders}

    def _read(self, holders: Sequence[Holder], now: float, end: float) -> dict[str, list[Reading]]:
        by_window, found = defaultdict(list), defaultdict(list)
        for holder in holders:
            by_window[max(holder.window, _SHORTEST_WINDOW)].append(holder)
        for window, group in by_window.items():
            for source in self._sources:
                survey = Survey(self._server, self._deadline, source, self._matchers, window, end)
                for holder, devices in _measure(survey, group, now):
                    found[holder.id].append(_as_many_as_held(holder, devices))
        return found


def _measure(survey: Survey, holders: Sequence[Holder], now: float) -> list[tuple[Holder, list[Device]]]:
    """Those of `holders` that have series in this source."""
    attribution = survey.attribution()
    young: list[tuple[Holder, Devices]] = []
    old: list[tuple[Holder, Devices]] = []
    for holder in holders:
        if devices := attribution.devices_of(holder):
            (old if holder.started and holder.started <= now - survey.window else young).append((holder, devices))
    return [*(_of_young(survey, young) if young else ()), *(_of_old(survey, attribution, old, now) if old else ())]


def _of_young(survey: Survey, holders: Sequence[tuple[Holder, Devices]]) -> list[tuple[Holder, list[Device]]]:
    """Others had their devices within the window, so only activity under their own name counts."""
    active = survey.attribution(only_active=True)
    busy = Device(State.BUSY, detail="its utilisation was above 0")
    detail = f"it is not known to have run for {format_duration(survey.window)}"
    unknown = Device(State.UNMEASURED, reason=Reason.TOO_YOUNG, detail=detail)
    return [(holder, [busy] * len(active.devices_of(holder)) + [unknown] * holder.devices) for holder, _own in holders]


def _of_old(
    survey: Survey, attribution: Attribution, holders: Sequence[tuple[Holder, Devices]], now: float
) -> list[tuple[Holder, list[Device]]]:
    """Every series of their devices counts, whatever holder it names."""
    survey.look_at_all()
    if unclear := {key for _holder, own in holders for key in own if Judgement(survey, key).needs_a_close_look()}:
        survey.look_closely(unclear)
    judged: list[tuple[Holder, dict[DeviceKey, Device]]] = []
    wanted: dict[DeviceKey, Wanted] = {}
    for holder, own in holders:
        doubt = None if unclear.isdisjoint(own) and len(own) == holder.devices else attribution.doubt_about(holder, own)
        seconds = now - max(holder.back_to or now, holder.started or now)
        verdicts = {}
        for key, sightings in own.items():
            shared = _SHARED if key in unclear and attribution.is_shared(holder, key, sightings) else None
            samples, watts = sum(each.samples for each in sightings), _idle_watts(survey.source, sightings[0])
            verdicts[key] = Judgement(survey, key).verdict(samples, watts, shared or doubt)
            if verdicts[key].state is State.QUIET and seconds > survey.window:
                wanted[key] = max(Wanted(seconds, watts), wanted.get(key, Wanted(0, 0)))
        judged.append((holder, verdicts))
    quiet = quiet_seconds(survey, wanted) if wanted else {}

    def dated(key: DeviceKey, device: Device) -> Device:
        has_a_start = device.state in (State.QUIET, State.STALLED)
        return device._replace(since=now - quiet.get(key, survey.window)) if has_a_start else device

    return [(holder, [dated(*each) for each in verdicts.items()]) for holder, verdicts in judged]


def _idle_watts(source: Source, sighting: Sighting) -> float:
    model = first_of(sighting.labels, source.model_labels)
    return next((watts for name, watts in source.idle_watts_of_models if re.search(name, model)), source.idle_watts)


def _as_many_as_held(holder: Holder, devices: list[Device]) -> Reading:
    if len(devices) == holder.devices:
        return Reading(tuple(devices))
    missing = Reading.unmeasured(holder, Reason.WRONG_COUNT, "some of its devices have no series").devices
    return Reading((*sorted(devices, key=lambda each: _CAUTION[each.state]), *missing)[: holder.devices])


def _most_cautious(holder: Holder, readings: Sequence[Reading]) -> Reading:
    """Two exporters can watch the same devices. Any activity or doubt in either counts."""

    def caution(reading: Reading) -> tuple[int, int, float]:
        since = max((each.since or 0 for each in reading.devices), default=0)
        return -len(reading.those(State.BUSY)), len(reading.those(State.QUIET)), -since

    if len(readings) > 1:
        return min(readings, key=caution)
    if readings:
        return readings[0]
    return Reading.unmeasured(holder, Reason.SHARED if holder.is_sharing else Reason.NO_SERIES, "no series names it")
