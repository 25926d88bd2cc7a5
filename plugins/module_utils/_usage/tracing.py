"""How long before the window a quiet device was quiet too. It tells whether work resumed during a notice."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Container, Mapping
from typing import NamedTuple, TypeVar

from .attribution import DeviceKey
from .judgement import QUIET_MEMORY_CHANGE, QUIET_POWER_CHANGE
from .queries import MOST_SLICES, Queries, can_name, in_groups_to_name, is_full
from .sources import ACTIVITIES, ENERGY, MEMORY, POWER
from .survey import AT_ONCE, Survey

Course = dict[float, float]
T = TypeVar("T")

_MOST_POINTS = 2_000_000
_MOST_STEPS = 2000


class Wanted(NamedTuple):
    seconds: float
    idle_watts: float


def quiet_seconds(survey: Survey, wanted: Mapping[DeviceKey, Wanted]) -> dict[DeviceKey, float]:
    """For each device, the seconds without activity or a gap: at least the window, and at most those wanted."""
    cards, longest = {device[0] for device in wanted}, max(each.seconds for each in wanted.values())
    # Naming a card also selects its other parts and, for AMD, all cards of its host.
    seen = {device for column in survey.peaks.values() for device in column}
    asked_about = sum(device[0] in cards for device in seen) if can_name(cards) else len(seen)
    step = max(survey.slice, math.ceil(longest / min(_MOST_STEPS, max(MOST_SLICES, _MOST_POINTS // asked_about))))
    start = survey.end - math.ceil(longest / step) * step
    # Every step of every device of a very large fleet would take the server minutes, and gigabytes to read.
    groups = in_groups_to_name(cards) if asked_about * MOST_SLICES > _MOST_POINTS else [cards]
    quiet: dict[DeviceKey, float] = {}
    for group in groups:
        quiet.update(_trace(survey, {key: want for key, want in wanted.items() if key[0] in group}, start, step))
    return quiet


def _trace(survey: Survey, wanted: Mapping[DeviceKey, Wanted], start: float, step: int) -> dict[DeviceKey, float]:
    queries, source = Queries(survey.source, survey.matchers, step, {device[0] for device in wanted}), survey.source

    def summaries(
        expressions: list[str], devices: Container[DeviceKey], summarise: Callable[[DeviceKey, Course], T]
    ) -> dict[DeviceKey, list[T]]:
        """Replies are large, so each is cut down as it arrives."""

        def ask(expression: str) -> list[tuple[DeviceKey, T]]:
            rows = survey.server.courses(expression, start, survey.end, step)
            keyed = ((survey.key(labels), course) for labels, course in rows)
            return [(device, summarise(device, course)) for device, course in keyed if device in devices]

        by_device = defaultdict(list)
        for rows in survey.deadline.map(ask, expressions, AT_ONCE):
            for device, summary in rows:
                by_device[device].append(summary)
        return by_device

    def last_gap(device: DeviceKey, samples: Course) -> float:
        return _end_of_last_gap(samples, survey.end - wanted[device].seconds, survey.end, step)

    signs = [queries.active(each) for each in source.having(*ACTIVITIES)]
    signs += [f"{queries.change(each)} > {QUIET_MEMORY_CHANGE / each.scale}" for each in source.having(MEMORY)]
    card_signs, power = [], []
    for each in source.having(POWER):
        lowest = min(want.idle_watts for want in wanted.values())
        power.append(queries.unless_card_is_active(f"{queries.peak(each, step)} * {each.scale} > {lowest}"))
        swing = f"{queries.change(each)} * {each.scale / QUIET_POWER_CHANGE} > {lowest}"
        power.append(queries.unless_card_is_active(swing))
        for energy in source.having(ENERGY):
            card_signs += [queries.unless_card_is_active(queries.unseen_energy(energy, each)), queries.frozen(energy)]
    with_cards = {*wanted, *map(survey.card_of, wanted)}
    active = summaries(signs, wanted, lambda _device, course: max(course))
    active_cards = summaries(card_signs, with_cards, lambda _device, course: max(course))
    watts = summaries(power, with_cards, lambda _device, course: course)
    gaps = summaries([queries.valid_samples(each, step, "sum") for each in survey.samples], wanted, last_gap)

    def quiet_for(device: DeviceKey, want: Wanted) -> float:
        earliest, both = survey.end - want.seconds, {device, survey.card_of(device)}
        breaks = [*active[device], *(gaps[device] or [survey.end])]
        breaks += [at for key in both for at in active_cards[key]]
        breaks += [at for key in both for course in watts[key] for at in course if course[at] > want.idle_watts]
        # One more slice, so that a few seconds between the cluster's clock and this reading cannot hide a break.
        since = max(breaks) + step if max(breaks) > earliest else earliest
        return max(survey.window, survey.end - since)

    return {device: quiet_for(device, want) for device, want in wanted.items()}


def _end_of_last_gap(samples: Course, earliest: float, end: float, step: int) -> float:
    """Some servers move the steps, so their times are taken from the reply."""
    times = sorted((at for at in samples if at > earliest), reverse=True)
    most = max((samples[at] for at in times if samples[at] > 0), default=0)
    covered_from = end
    for at in times:
        if covered_from - at > (step if at == times[0] else step / 2) or not is_full(samples[at], most, step):
            break
        covered_from = at - step
    return covered_from
