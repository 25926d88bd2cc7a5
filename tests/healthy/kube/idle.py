"""Work whose metrics look idle at a glance. The sweeps stop idle work, and their window is an hour."""

import json
import time

from healthy.kube.plot import HOUR
from lab import gpu_exporter as dcgm
from lab.gpu_exporter import BUSY, QUIET, SILENT_ZERO, STALLED, Phase
from support.container_states import restarted, running, spec_with, status_with
from support.idle_lab import gpus_of_pod
from support.idling import NOTICE
from support.scene import in_seconds


def _pod(plot, load, state=None, series=None, **metadata):
    """It has one GPU. `series` are further fields of that."""
    pod = plot.create("v1", "Pod", body={"spec": spec_with(["main"], restart="Always")}, **metadata)
    plot.gpus += gpus_of_pod(pod, load, **series or {}) if load else []
    return plot.set_status(pod, "running", lambda at: status_with({"main": state or running(6 * HOUR)}))


def _minutes(plot, length):
    """A time within the window, which stays within it while the sweeps run."""
    end = time.time() - plot.random.randrange(60, 900)
    return end - length * 60, end


def idle_pod_beside_a_busy_one(plot):
    plot.unflagged(_pod(plot, BUSY))
    plot.control(_pod(plot, QUIET), "idle")


def work_that_only_one_signal_shows(plot):
    signal = plot.pick(dcgm.UTIL, dcgm.ENGINE, dcgm.COPY, dcgm.RECEIVED, dcgm.POWER)
    _pod(plot, plot.pick(SILENT_ZERO, QUIET | {signal: BUSY[signal]}, QUIET | {dcgm.DECODER: 20}))
    plot.unflagged()


def server_with_one_request(plot):
    _pod(plot, QUIET, series={"phases": [Phase(*_minutes(plot, 0.5), BUSY)]})
    plot.unflagged()


def pod_that_loads_a_checkpoint(plot):
    _pod(plot, QUIET, series={"phases": [Phase(0, _minutes(plot, 0)[1], QUIET | {dcgm.MEMORY: 500})]})
    plot.unflagged()


def pod_whose_exporter_was_down(plot):
    _pod(plot, plot.pick(QUIET, QUIET, None), series={"gaps": [_minutes(plot, plot.pick(3, 20))]})
    plot.unflagged()


def new_pod_with_the_series_of_its_namesake(plot):
    _pod(plot, QUIET, plot.pick(running(600), running(600, **restarted(1, ago=600))))
    plot.unflagged()


def quiet_daemonset(plot):
    _pod(plot, QUIET, owners=[plot.workload("DaemonSet")])
    plot.unflagged()


def rank_that_waits_for_another(plot):
    top = plot.workload(plot.pick("Job", "StatefulSet", "RayCluster"))
    _pod(plot, QUIET, owners=[top])
    if plot.maybe():
        _pod(plot, plot.pick(BUSY, STALLED, None), owners=[top])
    else:
        plot.pod(owners=[top], spec={"nodeName": None})


def trainer_that_waits_for_its_rollouts(plot):
    in_one_gang = {"labels": plot.gang()} if plot.maybe() else {}
    trainer = _pod(plot, QUIET, **in_one_gang)
    _pod(plot, BUSY, **in_one_gang or {"annotations": plot.mark(trainer)})


def idle_pod_with_a_keep_mark(plot):
    _pod(plot, QUIET, **plot.keep())


def _tell(plot, pod, ago):
    """A notice of an hour, in format 1."""
    notice = {"format": 1, "identity": pod["metadata"]["uid"], "rule": "idle", "action": "delete"}
    notice |= {"given": in_seconds(-ago), "due": in_seconds(HOUR - ago)}
    plot.api.patch(pod, {"metadata": {"annotations": {NOTICE: json.dumps(notice)}}})


def idle_pod_whose_notice_has_not_run_out(plot):
    _tell(plot, _pod(plot, QUIET), ago=plot.pick(5, 600, 1800))


def pod_that_went_back_to_work_after_its_notice(plot):
    _tell(plot, _pod(plot, QUIET, series={"phases": [Phase(*_minutes(plot, 2), BUSY)]}), ago=plot.pick(1800, 2 * HOUR))
    plot.unflagged()


SHAPES = (
    idle_pod_whose_notice_has_not_run_out,
    pod_that_went_back_to_work_after_its_notice,
    idle_pod_beside_a_busy_one,
    work_that_only_one_signal_shows,
    server_with_one_request,
    pod_that_loads_a_checkpoint,
    pod_whose_exporter_was_down,
    new_pod_with_the_series_of_its_namesake,
    quiet_daemonset,
    rank_that_waits_for_another,
    trainer_that_waits_for_its_rollouts,
    idle_pod_with_a_keep_mark,
)
