"""Which resources are accelerators, and how many of them a pod holds."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

from ..._core.errors import InputError

BUILT_IN = (
    "nvidia.com/gpu",
    "nvidia.com/gpu.shared",
    "nvidia.com/mig-*",
    "amd.com/gpu",
    "google.com/tpu",
    "aws.amazon.com/neuron*",
    "habana.ai/gaudi",
    "gpu.intel.com/i915",
    "gpu.intel.com/xe",
    # DRA drivers.
    "gpu.nvidia.com",
    "gpu.amd.com",
    "gpu.intel.com",
    "gaudi.intel.com",
    "tpu.google.com",
    "neuron.aws.com",
)
_QUANTITY = re.compile(r"([0-9]+(?:\.[0-9]+)?(?:[eE][0-9]{1,2})?)(m|k|M|G|Ki|Mi|Gi)?")
_SCALE = {None: 1, "m": 1e-3, "k": 1e3, "M": 1e6, "G": 1e9, "Ki": 2**10, "Mi": 2**20, "Gi": 2**30}


class Accelerators:
    def __init__(self, extra_patterns: Sequence[str] = ()):
        if not all("." in pattern for pattern in extra_patterns):
            raise InputError(
                "Each of accelerator_resources must be a resource, a DRA driver or a glob such as example.com/npu*."
            )
        self._patterns = (*BUILT_IN, *extra_patterns)
        self._is_accelerator: dict[str, bool] = {}

    def among(self, resources: Mapping[str, Any]) -> dict[str, int]:
        found = {}
        for name, quantity in resources.items():
            if name not in self._is_accelerator:
                self._is_accelerator[name] = any(fnmatchcase(name, pattern) for pattern in self._patterns)
            if self._is_accelerator[name] and (count := _count(quantity)):
                found[name] = count
        return found

    def of_container(self, container: Mapping[str, Any]) -> dict[str, int]:
        resources = container.get("resources") or {}
        return self.among(resources.get("limits") or resources.get("requests") or {})

    def of_pod(self, spec: Mapping[str, Any]) -> dict[str, int]:
        """As the scheduler counts: init containers take turns, and sidecars run beside all that follows."""
        containers = spec.get("containers") or []
        if len(containers) == 1 and "initContainers" not in spec:
            return self.of_container(containers[0])
        running: Counter[str] = Counter()
        peak: Counter[str] = Counter()
        for container in spec.get("initContainers") or ():
            if container.get("restartPolicy") == "Always":
                running.update(self.of_container(container))
            else:
                peak |= running + Counter(self.of_container(container))
        for container in containers:
            running.update(self.of_container(container))
        return dict(running | peak)


def _count(quantity: object) -> int:
    match = _QUANTITY.fullmatch(str(quantity))
    return round(float(match[1]) * _SCALE[match[2]]) if match else 0
