"""noleak.prom. A run replaces only the series of its own hosts, kind and mode, and carries the others over."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from ...module_utils._core.finding import rounded
from ...module_utils._core.held import STATES, Table, bounded
from ...module_utils._core.progress import Outcome

_SUCCESS_TIME = "noleak_last_success_timestamp_seconds"
_FREED = "noleak_accelerators_freed_total"
_HELP = {
    "noleak_last_run_timestamp_seconds": "When the last run ended.",
    _SUCCESS_TIME: "When the last run without a problem ended; 0 if none has.",
    "noleak_last_run_success": "1 if the last run had no problem.",
    "noleak_last_run_unknown_reads": "Reads that failed in the last run.",
    "noleak_last_run_findings": "Findings of the last run, by outcome.",
    "noleak_last_run_rule_findings": "Listed findings of the last run, by rule and verdict.",
    "noleak_last_run_accelerators_freed": "Devices that the last run freed.",
    "noleak_last_run_accelerators_planned": "Devices that the last run would have freed.",
    "noleak_last_run_wasted_accelerator_seconds": "Bounds of the device time lost to the leaks of the last run.",
    "noleak_last_run_suspected_accelerator_seconds": "Bounds of the device time held by the last run's suspects.",
    "noleak_last_run_accelerators_suspected": "Devices of the last run's suspects.",
    "noleak_last_run_accelerators_held": "Devices that were held when the last run began, by state.",
    "noleak_last_run_namespace_accelerators_held": "The same by namespace, or by Slurm account.",
    "noleak_last_run_accelerators_out_of_service": "Devices of Slurm nodes that took no work when the last run began.",
    _FREED: "Devices freed by all runs.",
}
_MOST_RESOURCES = 20
_MOST_NAMESPACES = 50
_TEXT = r'(?:[^"\\]|\\[\\"n])*'
_LINE = re.compile(
    rf'(\w+)\{{inventory_host="({_TEXT})",run="(\w+)",check_mode="(\w+)"((?:,\w+="{_TEXT}")*)\}} '
    r"(\d{1,30}(?:\.\d+)?)",
    re.ASCII,
)


class _Series(NamedTuple):
    name: str
    host: str
    run: str
    check_mode: str
    other_labels: str


def render(
    report: Mapping[str, Any],
    previous: str,
    *,
    now: float,
    inventory: Collection[str],
    newly_freed: Mapping[str, Mapping[str, float]] | None = None,
) -> str:
    """`newly_freed` says by host what the counter grows by, where that is not all that the report has."""
    matches = filter(None, map(_LINE.fullmatch, previous.split("\n")))
    before = {_Series(*match.groups()[:5]): _number(match[6]) for match in matches if match[1] in _HELP}
    mode = report["run"], str(report["check_mode"]).lower()
    ran = {_escaped(host["host"]) for host in report["hosts"]}
    known = {*map(_escaped, inventory)}

    def stays(series: _Series) -> bool:
        if (series.run, series.check_mode) != mode:
            return True
        if series.host in ran:
            return series.name in (_SUCCESS_TIME, _FREED)
        # A retired host would raise an alert for ever. A failed run may have had a broken inventory.
        return series.host in known or not report["succeeded"]

    samples = {series: value for series, value in before.items() if stays(series)}
    # By host: the resources that its counter has, and its findings.
    counted, findings = defaultdict(set), defaultdict(list)
    for series in samples:
        if (series.name, series.run, series.check_mode) == (_FREED, *mode):
            counted[series.host].add(series.other_labels)
    for finding in report["findings"]:
        findings[finding["host"]].append(finding)
    for host in report["hosts"]:
        own = _escaped(host["host"]), *mode
        for name, labels, value in _gauges(host, findings[host["host"]], int(now)):
            samples[_Series(name, *own, labels)] = value
        success = _Series(_SUCCESS_TIME, *own, "")
        samples[success] = int(now) if host["succeeded"] else samples.get(success, 0)
        freed = host["summary"]["accelerators_freed"] if newly_freed is None else newly_freed.get(host["host"], {})
        for labels, value in _by_resource(freed, counted[own[0]]).items():
            counted[own[0]].add(labels)
            samples[_Series(_FREED, *own, labels)] = samples.get(_Series(_FREED, *own, labels), 0) + value
    return "".join(_lines(samples))


def _number(text: str) -> float:
    return float(text) if "." in text else int(text)


def _gauges(
    host: Mapping[str, Any], findings: Iterable[Mapping[str, Any]], now: int
) -> Iterator[tuple[str, str, float]]:
    summary = host["summary"]
    yield "noleak_last_run_timestamp_seconds", "", now
    yield "noleak_last_run_success", "", int(host["succeeded"])
    yield "noleak_last_run_unknown_reads", "", summary["unknown"]
    for outcome in Outcome:
        # An older report lacks the newer outcomes.
        yield "noleak_last_run_findings", _labels(outcome=outcome.value), summary.get(outcome.value, 0)
    rules = Counter((f["rule"], f["verdict"]) for f in findings)
    for (rule, verdict), count in rules.items():
        yield "noleak_last_run_rule_findings", _labels(rule=rule, verdict=verdict), count
    for key in ("accelerators_freed", "accelerators_planned", "accelerators_suspected", "accelerators_out_of_service"):
        for labels, devices in _by_resource(summary.get(key, {})).items():
            yield f"noleak_last_run_{key}", labels, devices
    for how in ("wasted", "suspected"):
        for bound, hours in summary.get(f"accelerator_hours_{how}", {}).items():
            yield f"noleak_last_run_{how}_accelerator_seconds", _labels(bound=bound), round(hours * 3600)
    for labels, devices in _by_state(summary.get("accelerators_held", {})):
        yield "noleak_last_run_accelerators_held", labels, devices
    for namespace, table in bounded(host.get("accelerators_by_namespace", {}), _MOST_NAMESPACES).items():
        for labels, devices in _by_state(table):
            if devices:
                yield "noleak_last_run_namespace_accelerators_held", _labels(namespace=namespace) + labels, devices


def _by_state(table: Table) -> Iterator[tuple[str, float]]:
    """There is no series for the total, so that a sum over the states gives it."""
    return ((_labels(resource=resource, state=state), table[resource][state]) for resource in table for state in STATES)


def _by_resource(devices: Mapping[str, float], in_use: Collection[str] = ()) -> dict[str, float]:
    """Resource names come from the cluster, so their number needs a bound."""
    named, counts = set(in_use), defaultdict[str, float](int)
    for resource, count in sorted(devices.items(), key=lambda each: -each[1]):
        labels = _labels(resource=resource)
        if len(named) < _MOST_RESOURCES:
            named.add(labels)
        counts[labels if labels in named else _labels(resource="other")] += count
    return counts


def _lines(samples: Mapping[_Series, float]) -> Iterator[str]:
    for name, description in _HELP.items():
        if family := sorted(series for series in samples if series.name == name):
            yield f"# HELP {name} {description}\n# TYPE {name} {'counter' if name == _FREED else 'gauge'}\n"
        for series in family:
            labels = f'inventory_host="{series.host}",run="{series.run}",check_mode="{series.check_mode}"'
            yield f"{name}{{{labels}{series.other_labels}}} {rounded(samples[series])}\n"


def _labels(**labels: str) -> str:
    return "".join(f',{name}="{_escaped(value)}"' for name, value in labels.items())


def _escaped(value: str) -> str:
    return value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("\r", "?")
