"""Names, label selectors and name patterns, checked before use so that none can widen by accident."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from ..._core.errors import InputError
from ..._core.text import quoted

_VALUE = r"[A-Za-z0-9](?:[A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?"
_SUBDOMAIN = r"[a-z0-9](?:[a-z0-9.-]{0,251}[a-z0-9])?"
_KEY = rf"(?:{_SUBDOMAIN}/)?{_VALUE}"
_KIND = "kind, such as Pod, Job or PyTorchJob.kubeflow.org"
_GROUP_OF = {
    **dict.fromkeys(("Job", "CronJob"), "batch"),
    **dict.fromkeys(("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet"), "apps"),
}
_FORMS = {
    "namespace name": re.compile(r"[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?"),
    "object name": re.compile(_SUBDOMAIN),
    "label name": re.compile(_KEY),
    "label value": re.compile(_VALUE),
    _KIND: re.compile(rf"[A-Z][A-Za-z0-9]*(?:\.{_SUBDOMAIN})?"),
    "namespace name or glob": re.compile(r"[a-z0-9*?-]{1,63}"),
    "name pattern": re.compile(r"[a-z0-9.*?\[\]!-]{1,253}"),
}
_TERM = re.compile(
    rf"\s*(?:(?P<negated>!)\s*(?P<missing>{_KEY})|(?P<key>{_KEY})"
    rf"(?:\s*(?P<operator>==?|!=)\s*(?P<value>{_VALUE})"
    rf"|\s+(?P<set_operator>in|notin)\s*\(\s*(?P<values>{_VALUE}(?:\s*,\s*{_VALUE})*)\s*\))?)\s*"
)
_TERM_SEPARATOR = re.compile(r",(?![^()]*\))")


def checked(value: object, form: str, option: str) -> str:
    """`value`, if it is a valid one of `form`."""
    if not isinstance(value, str) or not value.strip():
        raise InputError(f'{option} is blank, and blank never means "all"; give the {form}.')
    if not _FORMS[form].fullmatch(value):
        raise InputError(f"{option} is {quoted(value)}, which is not a valid {form}; check its spelling.")
    return value


def parse_kind(text: object, option: str) -> tuple[str, str]:
    """The API group and the kind in Kind.group. Kubernetes' own workloads need no group."""
    kind, _separator, group = checked(text, _KIND, option).partition(".")
    return group or _GROUP_OF.get(kind, ""), kind


class _Term(NamedTuple):
    key: str
    values: frozenset[str] | None
    wanted: bool


@dataclass(frozen=True)
class LabelSelector:
    text: str = ""
    terms: tuple[_Term, ...] = ()

    @classmethod
    def parse(cls, text: str, option: str) -> LabelSelector:
        terms = []
        for part in _TERM_SEPARATOR.split(text):
            match = _TERM.fullmatch(part)
            if match is None:
                raise InputError(
                    f"{option} is {quoted(text)}, which is blank or not a label selector; "
                    "write it like app=trainer,tier!=cpu or role in (worker,ps)."
                )
            listed = match["value"] or match["values"]
            values = frozenset(value.strip() for value in listed.split(",")) if listed else None
            negated = match["negated"] or match["operator"] == "!=" or match["set_operator"] == "notin"
            terms.append(_Term(match["key"] or match["missing"], values, not negated))
        return cls(text, tuple(terms))

    def matches(self, labels: Mapping[str, str]) -> bool:
        return all(
            (key in labels if values is None else labels.get(key) in values) == wanted
            for key, values, wanted in self.terms
        )


EVERYTHING = LabelSelector()


@dataclass(frozen=True)
class Selection:
    """Objects picked by namespace, labels and name. Every part that is given must match."""

    namespace: str | None
    labels: LabelSelector
    name_pattern: str | None

    @classmethod
    def parse(cls, given: Mapping[str, Any], option: str) -> Selection:
        namespace, labels, pattern = (given.get(key) for key in ("namespace", "label_selector", "name_pattern"))
        return cls(
            None if namespace is None else checked(namespace, "namespace name", f"{option}.namespace"),
            EVERYTHING if labels is None else LabelSelector.parse(labels, f"{option}.label_selector"),
            None if pattern is None else checked(pattern, "name pattern", f"{option}.name_pattern"),
        )

    @property
    def picks_within_namespace(self) -> bool:
        return bool(self.labels.terms) or bool((self.name_pattern or "").strip("*"))

    def matches(self, namespace: str, name: str, labels: Mapping[str, str]) -> bool:
        return (
            self.namespace in (None, namespace)
            and (self.name_pattern is None or fnmatchcase(name, self.name_pattern))
            and self.labels.matches(labels)
        )
