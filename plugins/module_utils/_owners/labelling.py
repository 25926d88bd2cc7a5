"""Systems that label the pods they make. Such a pod names its owner without a mark of ours."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

from .reference import Owner
from .system import OwnerSystem


class PodLabels(NamedTuple):
    """What a system is shown of a pod. Whoever made the pod has chosen this text, so it is not to be trusted."""

    name: str
    labels: Mapping[str, str]
    # Only those of annotations_to_read.
    annotations: Mapping[str, str]
    created: float | None


class LabellingSystem(OwnerSystem):
    """The owners that it finds in labels come back to its `statuses`, at the first and at the second look."""

    # The only namespaces whose pods it is shown. None is all.
    namespaces: frozenset[str] | None = None

    @abstractmethod
    def owner_of(self, pod: PodLabels) -> Owner | None:
        """None if no system of this kind made the pod. It sends no request, and has to be fast."""
