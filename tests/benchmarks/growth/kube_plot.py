"""Plants many copies of one finding in a cluster, together or spread, and runs a module on them."""

from collections import Counter
from functools import partial

from benchmarks.growth.case import UNLIMITED, Case, Work, outcomes
from benchmarks.growth.replay import replaying_scene

# Long enough for every grace period and timeout, and for the window of usage metrics.
_AGE = 6 * 3600


class Plot:
    """Where one copy is planted."""

    def __init__(self, around, scene, number, group, options, shared):
        self.around, self.scene, self.number = around, scene, number
        self.name = f"item-{number}"
        # The name of its owner or gang. Copies that are together have the same.
        self.group = group
        # Those of the module.
        self.options = options
        self._shared = shared

    def once(self, make, *, for_all=False):
        """What `make` returns. It is called only for the first copy of a group, or of all."""
        key = make.__code__, for_all or self.group
        if key not in self._shared:
            self._shared[key] = make()
        return self._shared[key]

    def pod(self, **options):
        return self.scene.pod(self.name, gpus=1, **options)


def cases(subject, outcome, plant, *, rule=None, module="orphan_sweep", check=True, shapes=None, weight=1, **options):
    """`plant` is given a Plot, and returns the object that must be found.

    Copies that are together share a namespace and an owner or gang. Copies that are spread each have their own owner
    or gang, and every second one has its own namespace too.
    """

    def build(is_together, around, size):
        home, given, shared, subjects = replaying_scene(), {**UNLIMITED, **options}, {}, set()
        for number in range(size):
            scene = home if is_together or number % 2 else home.neighbour(f"team-{number}")
            plot = Plot(around, scene, number, "all" if is_together else f"group-{number}", given, shared)
            subjects.add(plant(plot)["metadata"]["uid"])
        around.clock.advance(_AGE)
        started = around.clock.elapsed

        def run():
            around.clock.elapsed = started
            home.server.rewind()
            fresh = {name: value() if callable(value) else value for name, value in given.items()}
            return outcomes(home.run(module, check=check, **fresh))

        return Work(run, Counter({f"{rule or subject} {outcome}": len(subjects)}))

    return [
        Case("Kubernetes", subject, shape, partial(build, shape == "together"), weight)
        for shape in shapes or ("together", "spread")
    ]
