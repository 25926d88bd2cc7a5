"""A large fleet of made-up GPUs: its pods, what each one does, and its series as dcgm-exporter labels them."""

import random
import uuid
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from lab.gpu_exporter import BUSY, COPY, ENERGY, MEMORY, POWER, QUIET, STALLED, UTIL
from lab.tsdb import Trace

GPUS_PER_POD, PODS_PER_NODE = 4, 2
_TRACES_PER_KIND = 8


class Kind(NamedTuple):
    reads_as: str
    usual: dict
    # The load of one sample in every twenty.
    at_times: dict


_FORGOTTEN = Kind("quiet", QUIET, QUIET)
_HUNG = Kind("stalled", STALLED, STALLED)
_SERVING = Kind("busy", QUIET, BUSY)
_TRAINING = Kind("busy", BUSY, QUIET)
# Its utilisation alone does not tell it from a hung one.
_TRAINING_WITHOUT_A_PAUSE = Kind("busy", BUSY, BUSY)
_MIX = [_FORGOTTEN] * 5 + [_HUNG] + [_SERVING] * 4 + [_TRAINING] * 8 + [_TRAINING_WITHOUT_A_PAUSE] * 2


class Pod(NamedTuple):
    namespace: str
    name: str
    node: str
    kind: Kind


def pods(devices: int) -> list[Pod]:
    return [
        Pod(f"team-{n % 200}", f"worker-{n}", f"gpu-{n // PODS_PER_NODE}", _MIX[n % len(_MIX)])
        for n in range(devices // GPUS_PER_POD)
    ]


def wrong_readings(devices: int, states: dict[str, list[str]]) -> Counter[str]:
    """`states` has those of each pod's devices, by its name."""
    return Counter(
        f"{pod.kind.reads_as} read as {states.get(pod.name)}"
        for pod in pods(devices)
        if states.get(pod.name) != [pod.kind.reads_as] * GPUS_PER_POD
    )


def series(devices: int, start: int, end: int, interval: int) -> Iterator[tuple[dict, Trace]]:
    chance = random.Random(1)

    @cache
    def traces(kind: int, _variant: int) -> dict[str, Trace]:
        moments = range(start * 1000 + chance.randrange(interval * 1000), end * 1000, interval * 1000)
        return _traces(_MIX[kind], moments, chance)

    for n, pod in enumerate(pods(devices)):
        node, slot = divmod(n, PODS_PER_NODE)
        for index in range(slot * GPUS_PER_POD, (slot + 1) * GPUS_PER_POD):
            labels = {
                "UUID": f"GPU-{uuid.UUID(int=chance.getrandbits(128))}",
                "gpu": str(index),
                "device": f"nvidia{index}",
                "modelName": "NVIDIA H100 80GB HBM3",
                "Hostname": pod.node,
                "namespace": pod.namespace,
                "pod": pod.name,
                "container": "main",
                "job": "dcgm-exporter",
                "instance": f"10.0.{node // 256}.{node % 256}:9400",
            }
            for name, trace in traces(_MIX.index(pod.kind), chance.randrange(_TRACES_PER_KIND)).items():
                yield {"__name__": name, **labels}, trace


def _traces(kind: Kind, moments: range, chance: random.Random) -> dict[str, Trace]:
    """With noise, because a server reads values that change more slowly than those that repeat."""

    def noisy(name: str, value: float) -> float:
        if name == MEMORY:
            return value
        return round(value * chance.uniform(0.98, 1), {UTIL: 0, COPY: 0, POWER: 3}.get(name, 6 if value <= 1 else 0))

    shift = chance.randrange(20)
    loads = [kind.usual if (n + shift) % 20 else kind.at_times for n in range(len(moments))]
    values = {name: [noisy(name, load[name]) for load in loads] for name in kind.usual}
    values[ENERGY] = list(accumulate((round(watts * moments.step) for watts in values[POWER][1:]), initial=10**11))
    return {name: Trace(moments, own) for name, own in values.items()}
