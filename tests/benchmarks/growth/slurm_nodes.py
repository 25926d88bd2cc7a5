"""A case for each rule about Slurm's nodes, from the parsing of nodes to the result."""

from collections import Counter

from ansible_collections.noleak.cluster.plugins.module_utils._core.planner import make_plan
from ansible_collections.noleak.cluster.plugins.module_utils._core.policy import Policy
from ansible_collections.noleak.cluster.plugins.module_utils._core.result import build_result
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.nodes.catalog import RULES_BY_STATE

from benchmarks.growth.case import UNLIMITED, Case, Work, outcomes
from support.slurm_snapshots import JUST_NOW, LONG_AGO, instance, job, node, nodes_view

_POLICY = Policy(max_owners=UNLIMITED["max_owners"], max_fleet_percent=100)
_OFF, _ON = "IDLE+CLOUD+POWERED_DOWN", "IDLE+CLOUD"
_RESUMING = {"resume_reasons": ("fan",)}


def _address(number, network=0):
    return f"10.{network}.{number // 256}.{number % 256}"


def nodes(state, address=_address, **fields):
    return lambda size: [node(f"n{each}", state, address(each), gres="gpu:8", **fields) for each in range(size)]


def unaddressed(state, **fields):
    return nodes(state, lambda number: None, **fields)


def instances(network=0):
    return lambda size: [instance(f"i-{network}-{each}", _address(each, network)) for each in range(size)]


def both(first, second):
    return lambda size: [*first(size), *second(size)]


def case(rule, outcome, make_nodes, *, shape="each alone", beside=(), settings=None, **fields):
    """Each of `fields` is a function from the size to that field of the snapshot. `beside` is found as often."""

    def build(around, size):
        def run():
            view = nodes_view(*make_nodes(size), settings=settings, **{k: make(size) for k, make in fields.items()})
            plan = make_plan(view, RULES_BY_STATE[view.settings.state], _POLICY)
            return outcomes(build_result(plan, check_mode=True, max_findings=UNLIMITED["max_findings"]))

        return Work(run, Counter(dict.fromkeys([f"{rule} {outcome}", *beside], size)))

    return Case("Slurm", rule, shape, build, weight=2)


def _without_address(size):
    return [instance(f"i-{each}", has_address=False) for each in range(size)]


def _completing_jobs(size):
    return [job(each + 1, state="COMPLETING", nodes=f"n{each}", end_time=LONG_AGO) for each in range(size)]


def _in_pairs(size):
    return nodes(_ON, lambda number: _address(number // 2))(size)


_SILENT = nodes(f"{_ON}+NOT_RESPONDING")
_ONE_LIVE = {"nodes": lambda size: [node("live", _ON, _address(0, 9))], "instances": lambda size: instances(9)(1)}

CASES = [
    case("stale_address", "planned", nodes(_OFF)),
    case("instance_left", "planned", nodes(_OFF), instances=instances(), beside=["stale_address planned"]),
    case("orphan_instance", "planned", nodes(_ON), instances=both(instances(), instances(1))),
    case(
        "orphan_instance",
        "reported",
        _SILENT,
        shape="no address in the list",
        instances=_without_address,
        beside=["unbacked_node reported"],
    ),
    case("unbacked_node", "planned", both(_SILENT, _ONE_LIVE["nodes"]), instances=_ONE_LIVE["instances"]),
    case(
        "node_flapping",
        "reported",
        unaddressed("DOWN", reason="fan"),
        settings=_RESUMING,
        resumes=lambda size: {f"n{each}": [JUST_NOW] * 3 for each in range(size)},
    ),
    case("kill_task_failed", "reported", unaddressed("IDLE+DRAIN", reason="Kill task failed")),
    case("resume_due", "planned", unaddressed("DOWN", reason="fan"), settings=_RESUMING),
    case("stuck_powering", "reported", unaddressed(f"{_ON}+POWERING_UP")),
    case(
        "stuck_powering",
        "reported",
        unaddressed(f"{_ON}+POWERING_DOWN"),
        shape="beside orphans",
        config=lambda size: {"SuspendTime": "60", "SuspendTimeout": "60"},
        instances=instances(1),
        names_in_use=lambda size: set(),
        beside=["orphan_instance planned"],
    ),
    case("node_down", "reported", unaddressed("DOWN", reason="fan")),
    case("node_drained", "reported", unaddressed("IDLE+DRAIN", reason="fan")),
    case("drained_but_billed", "reported", nodes(f"{_ON}+DRAIN", reason="fan"), instances=instances()),
    case("invalid_registration", "reported", unaddressed("IDLE+DRAIN+INVALID_REG")),
    case("not_responding", "reported", unaddressed(f"{_OFF}+NOT_RESPONDING")),
    case("stuck_completing", "reported", unaddressed("IDLE+COMPLETING"), jobs=_completing_jobs),
    case("duplicate_address", "reported", _in_pairs, shape="in pairs"),
    case("duplicate_address", "reported", nodes(_ON, lambda number: _address(0)), shape="one address"),
    case("reset_requested", "planned", nodes(_ON), settings={"state": "reset"}),
    case("power_down_requested", "planned", nodes(_ON), settings={"state": "power_down"}),
    case("resume_requested", "planned", unaddressed("DOWN", reason="Not responding"), settings={"state": "resumed"}),
]
