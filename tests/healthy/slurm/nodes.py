"""Cloud nodes that respond or boot, with their instances listed in the ways that clouds list them."""

import time

from healthy.verdict import Plot

# The numbers of the lab's cloud nodes. A fleet has up to three shapes, and each takes a node of its own.
BUSY, RESPONDING, STATIC, STALE = 1, (2, 3, 4), (5, 6, 7), 8
RESUMABLE = 9
HOUR = 3600
LISTED_REASONS = ["Not responding", "ResumeTimeout reached", "Node unexpectedly rebooted*", "NHC: *"]


def address(number):
    return f"127.0.2.{number}"


class NodePlot(Plot):
    def __init__(self, scene, instances, position, seed, shape):
        super().__init__(seed, shape)
        self.scene, self._instances, self._made = scene, instances, []
        self.responding, self.static = RESPONDING[position], STATIC[position]
        # A node that boots must also be spared where the operator has set no instance source.
        self.boots = False
        with self.planting():
            shape(self)

    def describe(self):
        return "; ".join(self._made)

    def instance(self, number, listed_as, age=9 * HOUR):
        self._instances[number] = {"id": f"vm-{number}", "address": listed_as, "launch_time": int(time.time() - age)}
        self.ids |= {f"vm-{number}", f"cloud-{number}"}
        self._made.append(f"cloud-{number} at {address(number)} has an instance listed as {listed_as!r}")

    def list_by_name(self, *numbers, **fields):
        """As a cloud lists machines that have the names of their nodes."""
        for number in self._instances.keys() & numbers:
            self._instances[number] |= {"name": f"cloud-{number}", **fields}
            self.ids |= {f"vm-{number}", f"cloud-{number}"}
        self._made.append(f"the instances {numbers} are listed by name, with {fields}")

    def leave_out(self, number):
        del self._instances[number]
        self.ids.add(f"cloud-{number}")
        self._made.append(f"the list lacks the instance of cloud-{number}")

    def update(self, number, *fields):
        self.scene.update(f"cloud-{number}", *fields)
        self.ids.add(f"cloud-{number}")
        self._made.append(f"cloud-{number} {' '.join(fields)}")


def _addresses(plot):
    return plot.random.sample([address(plot.responding), f"127.0.3.{plot.responding}"], 2)


def addresses_joined_by_commas(plot):
    plot.instance(plot.responding, plot.pick(",", ", ").join(_addresses(plot)))


def addresses_in_a_list(plot):
    plot.instance(plot.responding, _addresses(plot))


def listed_by_another_address(plot):
    plot.instance(plot.responding, plot.pick(f"127.0.4.{plot.responding}", f"::ffff:127.0.4.{plot.responding}"))


def address_with_white_space(plot):
    plot.instance(plot.responding, plot.pick(" {}", "{}\n").format(address(plot.responding)))


def listed_by_name(plot):
    numbers = plot.pick([plot.responding], [BUSY, *RESPONDING])
    plot.list_by_name(*numbers, **plot.pick({}, {"address": None}, {"address": []}))


def missing_from_a_list_of_names(plot):
    plot.list_by_name(BUSY, *RESPONDING, address=None)
    plot.leave_out(plot.responding)


def static_node_boots(plot):
    """As ParallelCluster replaces one: it sets the node down, launches an instance, and gives the node its address."""
    plot.update(plot.static, "State=DOWN", "Reason=Static node maintenance: unhealthy node is being replaced")
    plot.update(plot.static, f"NodeAddr={address(plot.static)}", f"NodeHostName=new-{plot.static}")
    plot.instance(plot.static, address(plot.static), age=plot.pick(10, 360, 1500))
    plot.boots = True


def kept_node_that_is_off(plot):
    plot.update(plot.static, f"NodeAddr={address(plot.static)}", "Comment=noleak-keep")
    plot.instance(plot.static, address(plot.static))


def _listed_reason(plot):
    return plot.pick("Not responding", "ResumeTimeout reached", "Node unexpectedly rebooted", "NHC: check_fs")


def drained_by_an_administrator(plot):
    reason = plot.pick("bad disk", "Not responding to IPMI", "bad disk : ResumeTimeout reached", "wait for NHC: x")
    plot.update(plot.static, f"State={plot.pick('DRAIN', 'DOWN', 'FAIL')}", f"Reason={reason}")


def set_down_over_a_drain(plot):
    plot.update(plot.static, "State=DRAIN", "Reason=bad disk")
    plot.update(plot.static, "State=DOWN", f"Reason={_listed_reason(plot)}")


def kept_node_with_a_listed_reason(plot):
    plot.update(plot.static, "State=DOWN", f"Reason={_listed_reason(plot)}", "Comment=noleak-keep")


def draining_under_a_job(plot):
    plot.update(BUSY, "State=DRAIN", f"Reason={_listed_reason(plot)}")


SHAPES = (
    drained_by_an_administrator,
    set_down_over_a_drain,
    kept_node_with_a_listed_reason,
    draining_under_a_job,
    addresses_joined_by_commas,
    addresses_in_a_list,
    listed_by_another_address,
    address_with_white_space,
    listed_by_name,
    missing_from_a_list_of_names,
    static_node_boots,
    kept_node_that_is_off,
)
