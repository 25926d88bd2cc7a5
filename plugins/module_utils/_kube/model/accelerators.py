"""Which resources are accelerators, and how many of them a pod holds."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any

from ..._core.errors import InputError
from ..._core.packages import require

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
_MOST_DEVICES = 2**63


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
            if self._is_accelerator[name] and (count := _count(str(quantity))):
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


@lru_cache(maxsize=256)
def _count(quantity: str) -> int:
    """0 for what is no number of devices. A custom resource can hold any text in the place of a quantity."""
    try:
        # Nearly all are plain numbers, and the package is slow to import.
        number = int(quantity) if quantity.isdecimal() else require("kubernetes.utils").parse_quantity(quantity)
        return round(number) if 0 <= number < _MOST_DEVICES else 0
    except (ValueError, ArithmeticError):
        return 0
