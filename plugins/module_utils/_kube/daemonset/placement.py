"""Whether a DaemonSet is meant to run on a node, as NodeShouldRunDaemonPod in its controller decides."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from ..model.json_object import Json

# The controller adds these to every pod.
_ALWAYS_TOLERATED = (
    ("not-ready", "NoExecute"),
    ("unreachable", "NoExecute"),
    ("disk-pressure", "NoSchedule"),
    ("memory-pressure", "NoSchedule"),
    ("pid-pressure", "NoSchedule"),
    ("unschedulable", "NoSchedule"),
)


def selects(pod_spec: Json, name: str, labels: Mapping[str, str]) -> bool:
    affinity = (pod_spec.get("affinity") or {}).get("nodeAffinity") or {}
    required = affinity.get("requiredDuringSchedulingIgnoredDuringExecution")
    return (
        pod_spec.get("nodeName", name) == name
        and (pod_spec.get("nodeSelector") or {}).items() <= labels.items()
        and (not required or any(_matches_term(term, name, labels) for term in required["nodeSelectorTerms"]))
    )


def tolerates(pod_spec: Json, taints: Iterable[Json]) -> bool:
    added = [*_ALWAYS_TOLERATED, *([("network-unavailable", "NoSchedule")] if pod_spec.get("hostNetwork") else [])]
    tolerations = [
        *(pod_spec.get("tolerations") or ()),
        *({"key": f"node.kubernetes.io/{name}", "operator": "Exists", "effect": effect} for name, effect in added),
    ]
    return all(
        taint["effect"] == "PreferNoSchedule" or any(_covers(toleration, taint) for toleration in tolerations)
        for taint in taints
    )


def _covers(toleration: Json, taint: Json) -> bool:
    return all(toleration.get(field) in (None, taint[field]) for field in ("key", "effect")) and (
        toleration.get("operator") == "Exists" or toleration.get("value") == taint.get("value")
    )


def _matches_term(term: Json, name: str, labels: Mapping[str, str]) -> bool:
    results = [
        *(_holds(each, labels.get(each["key"])) for each in term.get("matchExpressions") or ()),
        *(_holds(each, name) for each in term.get("matchFields") or ()),
    ]
    return bool(results) and all(results)


def _holds(requirement: Json, value: str | None) -> bool:
    operator: str = requirement["operator"]
    values = requirement.get("values") or []
    if operator in ("In", "NotIn"):
        return (value in values) == (operator == "In")
    if operator in ("Exists", "DoesNotExist"):
        return (value is not None) == (operator == "Exists")
    try:
        return int(value or "") > int(values[0]) if operator == "Gt" else int(value or "") < int(values[0])
    except ValueError:
        return False
