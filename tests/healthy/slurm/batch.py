"""Runs fleets on one Slurm. Those of jobs share a sweep. One of nodes is the whole cluster, and has its own."""

import re
import time

from healthy.product import UNLIMITED
from healthy.slurm import jobs, nodes
from healthy.verdict import Plot, surviving
from lab.jenkins import JenkinsLab
from lab.wait import until
from support.dispatching import HeadNode
from support.slurm_scene import SlurmScene

CONF = f"SuspendExcNodes=n[1-2],cloud-[{nodes.STATIC[0]}-{nodes.STATIC[-1]}]\nMpiParams=ports=12000-12999"


def runner(version):
    def run(fleets, verdicts):
        of_jobs = [fleet for fleet in fleets if fleet.system == "slurm-jobs"]
        of_nodes = [fleet for fleet in fleets if fleet.system == "slurm-nodes"]
        with SlurmScene.started(version, nodes=2, cloud_nodes=nodes.RESUMABLE, conf=CONF) as scene:
            for number, (product, verdict) in enumerate(verdicts.items() if of_jobs else ()):
                _sweep_jobs(HeadNode(scene.lab, f"head-{number}"), of_jobs, product, verdict)
            if of_nodes:
                scene.power_up(nodes.BUSY, *nodes.RESPONDING)
                scene.occupy(nodes.BUSY)
                scene.give_address(nodes.STALE)
                scene.update(f"cloud-{nodes.RESUMABLE}", "State=DOWN", "Reason=ResumeTimeout reached")
            for fleet in of_nodes:
                with surviving(verdicts.values(), "a fleet of nodes", fleet.seed):
                    _sweep_nodes(scene, fleet, verdicts)
        for verdict in verdicts.values():
            verdict.shapes.update(shape.__name__ for fleet in fleets for shape in fleet.shapes)

    return run


def _sweep_jobs(head, fleets, product, verdict):
    """Each product plants its own, because its noleak-sbatch is on trial too."""
    shapes = [*((fleet.seed, shape) for fleet in fleets for shape in fleet.shapes), (fleets[0].seed, jobs.control_leak)]
    with JenkinsLab() as production, JenkinsLab() as staging:
        plots = []
        for seed, shape in dict.fromkeys(shapes):
            with surviving([verdict], "planting", seed):
                plots.append(jobs.JobPlot(head, production, staging, product, seed, shape))
        # An end in this very second is not yet in the past.
        time.sleep(1)
        options = head.options(
            **UNLIMITED,
            target="slurm",
            live_runs={"ci": ["live"]},
            workspace_roots=[head.root],
            jenkins=production.options(),
        )
        result = product.check("orphan_sweep", options, head.slurm.env())
    verdict.judge("orphan_sweep on Slurm", result, plots, id_of=_job_or_record)
    for plot in plots:
        for refusal in plot.refusals:
            verdict.fail(plot, "noleak-sbatch", refusal)
    head.clear_queue()


def _job_or_record(finding):
    if finding["kind"] == "Record":
        return finding["name"]
    part_of_a_job = re.fullmatch(r"(\d+)[_+].*", finding["id"])
    return part_of_a_job[1] if part_of_a_job else finding["id"]


def stale_address(plot):
    plot.controls[f"cloud-{nodes.STALE}"] = "stale_address"


def listed_reason(plot):
    plot.controls[f"cloud-{nodes.RESUMABLE}"] = "resume_due"


def _sweep_nodes(scene, fleet, verdicts):
    instances = {
        number: {"id": f"vm-{number}", "address": nodes.address(number), "launch_time": int(time.time()) - 9000}
        for number in (nodes.BUSY, *nodes.RESPONDING)
    }
    plots = [nodes.NodePlot(scene, instances, place, fleet.seed, shape) for place, shape in enumerate(fleet.shapes)]
    stale_address(control := Plot(fleet.seed, stale_address))
    listed_reason(resumable := Plot(fleet.seed, listed_reason))
    resuming = {"resume_reasons": nodes.LISTED_REASONS, "resume_dir": scene.lab.dir / "resumes"}
    options = {**UNLIMITED, "slurm_bin_dir": scene.lab.bin}
    runs = {"slurm_node_reset": {**options, "instances": list(instances.values()), "terminate_command": ["false"]}}
    if any(plot.boots for plot in plots):
        runs["slurm_node_reset with no instance source"] = options
    for product, verdict in verdicts.items():
        for run, given in runs.items():
            result = product.check("slurm_node_reset", given, scene.lab.env())
            verdict.judge(run, result, [control, *plots], id_of=lambda finding: finding["name"])
        if product.known_of(resuming):
            given = {**runs["slurm_node_reset"], **resuming, "reap": ["stuck_powering"]}
            result, run = product.check("slurm_node_reset", given, scene.lab.env()), "slurm_node_reset that resumes"
            verdict.judge(run, result, [control, resumable, *plots], id_of=lambda finding: finding["name"])
    if "DRAIN" in scene.flags(nodes.BUSY):
        scene.update(f"cloud-{nodes.BUSY}", "State=RESUME")
        until(lambda: "NOT_RESPONDING" not in scene.flags(nodes.BUSY), "the busy node to respond")
    for plot in plots:
        if (name := f"cloud-{plot.static}") in plot.ids:
            resume = ["State=IDLE"] if scene.flags(plot.static) & {"DOWN", "DRAIN", "FAIL"} else []
            scene.update(name, f"NodeAddr={name}", f"NodeHostName={name}", "Comment=", *resume)
