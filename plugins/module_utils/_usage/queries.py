"""The PromQL for one source and one window. Each query answers for all devices at once."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Collection, Iterable, Mapping

from .sources import UTILISATION, Signal, Source

# Prometheus itself takes a series for ended after five minutes.
_USUAL_SLICE = 300
# The server holds a few values for each slice of each device, and by default at most 50 million.
MOST_SLICES = 60
# A longer list could exceed what a proxy accepts in a request.
_MOST_NAMED = 2000
_OVERLAP = 120
# The exporter reads the energy counter every 30 s, so a range can have that much more, and delta() scales it up.
_ENERGY_LAG = 35
_POWER_TOLERANCE = 1.05
_LONGEST_LEAD = 60
_REGEX_SYNTAX = re.compile(r"[\\.+*?()|\[\]{}^$]")


def slice_of(window: int) -> int:
    """The seconds of the parts into which a window is cut, each of which must have its samples."""
    return max(min(_USUAL_SLICE, window // 2), math.ceil(window / MOST_SLICES))


def with_lead(window: int) -> int:
    """Work that ended just after the start of a window shows only in the last sample before it."""
    return window + min(_LONGEST_LEAD, window // 30)


def is_full(samples: float, most: float, slice_: int) -> bool:
    """Whether a slice has its samples, when the fullest has `most`. It may lack one, and about 40 seconds' worth."""
    return samples > 0 and most <= samples * (1 + 0.15 * min(1, _USUAL_SLICE / slice_)) + 1


def can_name(cards: Collection[str]) -> bool:
    return len(cards) <= _MOST_NAMED


def in_groups_to_name(cards: Collection[str]) -> list[set[str]]:
    ordered = sorted(cards)
    return [set(ordered[first : first + _MOST_NAMED]) for first in range(0, len(ordered), _MOST_NAMED)]


class Queries:
    def __init__(self, source: Source, matchers: Mapping[str, str], slice_: int, cards: Collection[str] = ()):
        """`cards` are values of the first device label. If they are few, the server reads only their series."""
        self.source, self.slice = source, slice_
        terms = [f"{label}={_text(value)}" for label, value in matchers.items()]
        if cards and can_name(cards):
            pattern = "|".join(_REGEX_SYNTAX.sub(r"\\\g<0>", card) for card in sorted(cards))
            terms.append(f"{source.device_labels[0]}=~{_text(pattern)}")
        self._selector = "{" + ",".join(terms) + "}"
        self._device = ",".join((*source.device_labels, *source.part_labels))
        # A change between two slices shows only in a range that overlaps both.
        self._wide = slice_ + min(slice_, _OVERLAP)
        self._long = max(self._wide, _USUAL_SLICE + _OVERLAP)

    def _over(self, function: str, signal: Signal, seconds: int, offset: int = 0) -> str:
        earlier = f" offset {offset}s" if offset else ""
        return f"{function}({signal.metric}{self._selector}[{seconds}s]{earlier})"

    def _each(self, aggregation: str, expression: str) -> str:
        return f"{aggregation} by ({self._device}) ({expression})"

    def _any_active(self, seconds: int) -> str:
        signals = self.source.having(UTILISATION)
        return " or ".join(f"{self._over('max_over_time', each, seconds)} > {each.quiet}" for each in signals)

    def labelled(self, labels: Iterable[str], seconds: int) -> str:
        """The number of samples for each device and holder."""
        counts = (self._over("count_over_time", each, seconds) for each in self.source.having(UTILISATION))
        return f"sum by ({','.join(labels)}) ({' or '.join(counts)})"

    def labelled_and_active(self, labels: Iterable[str], seconds: int) -> str:
        return f"count by ({','.join(labels)}) ({self._any_active(seconds)})"

    def peak(self, signal: Signal, seconds: int) -> str:
        return self._each("max", self._over("max_over_time", signal, seconds))

    def active(self, signal: Signal) -> str:
        return f"{self.peak(signal, self.slice)} > {signal.quiet}"

    def never_below(self, signal: Signal, percent: float, seconds: int) -> str:
        return f"{self._each('min', self._over('min_over_time', signal, seconds))} >= {percent / signal.scale}"

    def change(self, signal: Signal, seconds: int | None = None) -> str:
        highest, lowest = (self._over(f"{end}_over_time", signal, seconds or self._wide) for end in ("max", "min"))
        return self._each("max", f"{highest} - {lowest}")

    def samples(self, signal: Signal, offset: int = 0) -> str:
        """In one slice. The sum goes on across a change of labels, as when the exporter is replaced."""
        return self._each("sum", self._over("count_over_time", signal, self.slice, offset))

    def valid_samples(self, signal: Signal, seconds: int, aggregation: str) -> str:
        """NaN if a sample is NaN or the sum is negative. A maximum would pass over both."""
        count, total = (self._over(f"{function}_over_time", signal, seconds) for function in ("count", "sum"))
        return self._each(aggregation, f"{count} + 0 * sqrt({total})")

    def unseen_energy(self, energy: Signal, power: Signal, seconds: int | None = None) -> str:
        """Where the energy counter rose faster than the highest sample of power explains.

        rate() would make some versions of Prometheus warn, because the name does not end in _total.
        """
        seconds = seconds or self._long
        used = self._each("max", self._over("delta", energy, seconds))
        explained = (_POWER_TOLERANCE * seconds + _ENERGY_LAG) * power.scale / energy.scale
        return f"{used} / ({self.peak(power, seconds)} > 0) > {explained}"

    def frozen(self, energy: Signal) -> str:
        """A card that is on always uses energy. One that cannot count it reads 0."""
        still = f"{self._over('delta', energy, self._long)} == 0"
        return self._each("max", f"{still} and {self._over('max_over_time', energy, self._long)} > 0")

    def unless_card_is_active(self, expression: str, seconds: int | None = None) -> str:
        """Power is that of the whole card, so work on another of its parts explains it."""
        active = self._any_active(seconds or self._wide)
        return f"({expression}) unless on ({','.join(self.source.device_labels)}) ({active})"

    def over_slices(self, function: str, expression: str, window: int) -> str:
        """Of the slices that lie within the window. The server ends them at multiples of their length."""
        return f"{function}_over_time(({expression})[{window - self.slice}s:{self.slice}s])"

    def number_of_slices(self, window: int, end: float) -> int:
        return int(end // self.slice - (end - window + self.slice) // self.slice)

    def highest_in_any_slice(self, expression: str, window: int) -> str:
        """The slices of `over_slices` leave out the start and the end of the window. This has both."""
        sliced = f"max_over_time(({expression})[{window}s:{self.slice}s])"
        return self._each("max", f'label_replace({expression}, "slice", "last", "", "") or {sliced}')


def _text(value: str) -> str:
    """PromQL reads JSON's escapes, except for pairs of surrogates."""
    return json.dumps(value, ensure_ascii=False)
