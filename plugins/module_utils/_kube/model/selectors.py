"""Names, label selectors and name patterns, checked before use so that none can widen by accident."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from ..._core.errors import InputError
from ..._core.label_selector import KEY, NAMESPACE_GLOB, NAMESPACE_NAME, SUBDOMAIN, VALUE, LabelSelector
from ..._core.text import quoted

_KIND = "kind, such as Pod, Job or PyTorchJob.kubeflow.org"
_GROUP_OF = {
    **dict.fromkeys(("Job", "CronJob"), "batch"),
    **dict.fromkeys(("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet"), "apps"),
}
_FORMS = {
    "namespace name": re.compile(NAMESPACE_NAME),
    "object name": re.compile(SUBDOMAIN),
    "label name": re.compile(KEY),
    "label value": re.compile(VALUE),
    _KIND: re.compile(rf"[A-Z][A-Za-z0-9]*(?:\.{SUBDOMAIN})?"),
    "namespace name or glob": re.compile(NAMESPACE_GLOB),
    "name pattern": re.compile(r"[a-z0-9.*?\[\]!-]{1,253}"),
}


def checked(value: object, form: str, option: str) -> str:
    """`value`, if it is a valid one of `form`."""
    if not isinstance(value, str) or not value.strip():
        raise InputError(f'{option} is blank, and blank never means "all"; give the {form}.')
    if not _FORMS[form].fullmatch(value):
        raise InputError(f"{option} is {quoted(value)}, which is not a valid {form}; check its spelling.")
    return value


def stripped(name: object) -> object:
    """Ansible splits "a, b" at the comma and leaves the space."""
    return name.strip() if isinstance(name, str) else name


def parse_kind(text: object, option: str) -> tuple[str, str]:
    """The API group and the kind in Kind.group. Kubernetes' own workloads need no group."""
    kind, _separator, group = checked(text, _KIND, option).partition(".")
    return group or _GROUP_OF.get(kind, ""), kind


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
