"""Plants many fleets in one cluster, a namespace each, and sweeps them together in several ways."""

import random
from concurrent.futures import ThreadPoolExecutor

from healthy.kube import (
    airflow,
    ci,
    controllers,
    daemonsets,
    gangs,
    holders,
    idle,
    keeps,
    kinds,
    links,
    makers,
    owners,
    reservations,
    stalls,
)
from healthy.kube.plot import EXCLUDED, ROLE, KubePlot
from healthy.product import UNLIMITED
from healthy.verdict import Plot, surviving
from lab.airflow_stand_in import AirflowStandIn
from lab.api import THREADS
from lab.gitlab import GitLabStandIn
from lab.jenkins import JenkinsLab
from lab.kube import KubeLab
from lab.prometheus import PrometheusLab
from lab.wait import until
from support.custom_kinds import open_definition
from support.idling import STOPS_IDLE
from support.scene import in_seconds

SHAPES = (*owners.SHAPES, *gangs.SHAPES, *links.SHAPES, *keeps.SHAPES, *holders.SHAPES, *daemonsets.SHAPES)
SHAPES += reservations.SHAPES
SHAPES += controllers.SHAPES
SHAPES += stalls.SHAPES
SHAPES += airflow.SHAPES
SHAPES += makers.SHAPES
SHAPES += ci.SHAPES
SHAPES += idle.SHAPES
OWNER_RULES = ("owner_finished", "owner_gone", "parent_gone", "podgroup_left")


def control_leaks(plot):
    """Real leaks. A sweep that misses one has not shown that it spares anything."""
    plot.control(plot.pod(owners=[plot.ended("Job")]), "owner_finished")
    plot.control(plot.pod(annotations=plot.gone_mark()), "owner_gone")
    plot.control(holders.pod_group(plot, "Volcano", owners=[plot.ended("Job")])[0], "podgroup_left")
    plot.control(plot.pod(f"{plot.id}-child"), "parent_gone")
    plot.link({"name_pattern": f"{plot.id}-child"}, kind="Job.batch", name=f"{plot.id}-deleted")
    plot.control(plot.pod(labels=plot.gang()), "leader_ended")
    plot.ended("Pod", labels=plot.gang(**{ROLE: "leader"}))


def bystanding_gang(plot):
    plot.pod(labels=plot.gang(**{ROLE: "leader"}))


def run(fleets, verdicts, scoped=100):
    with (
        KubeLab(kubelets="none", controllers=False) as lab,
        AirflowStandIn() as stand_in,
        GitLabStandIn() as gitlab,
        JenkinsLab() as jenkins,
        PrometheusLab() as prometheus,
    ):
        _install_kinds(lab.api)

        def plant(position, fleet):
            with surviving(verdicts.values(), "planting", fleet.seed):
                return _plant(lab.api, position, fleet, (gitlab, jenkins))
            return []

        with ThreadPoolExecutor(THREADS) as pool:
            planted = pool.map(plant, range(len(fleets)), fleets)
            plots = [plot for of_one_fleet in planted for plot in of_one_fleet]
        controls = KubePlot(lab.api, lab.api.namespace("controls"), fleets[0].seed, control_leaks, (gitlab, jenkins))
        in_scope = [*(plot for plot in plots if plot.seed % 100 < scoped), controls]
        plots.append(controls)
        for task in (task for plot in plots for task in plot.airflow_tasks):
            stand_in.task(**task)
        systems = {"airflow": stand_in.options(*{plot.namespace for plot in plots})}
        systems |= {"gitlab": gitlab.options(), "jenkins": jenkins.options()}
        prometheus.add([gpu for plot in plots for gpu in plot.gpus], hours=1.2)
        # Distrust of the whole fleet must not hide a finding.
        systems["usage"] = {"prometheus_url": prometheus.url, "idle_for": "1h", "max_idle_percent": 100}
        systems["policies"] = STOPS_IDLE
        # An end in this very second is not yet in the past.
        planted_at = in_seconds(0)
        until(lambda: in_seconds(0) > planted_at)
        for product, verdict in verdicts.items():
            verdict.shapes.update(shape.__name__ for fleet in fleets for shape in fleet.shapes)
            verdict.scoped_fleets += sum(fleet.seed % 100 < scoped for fleet in fleets)
            for name, module, options, swept, rules in _sweeps(plots, in_scope, product.known_of(systems)):
                verdict.judge(name, product.check(module, options, lab.env()), swept, rules)
            settings = {"cluster_name": "lab", **product.known_to_a_redeploy({"workload_kinds": kinds.WORKLOAD_KINDS})}
            for plot in plots:
                for redeploy in plot.redeploys:
                    result = product.check("daemonset_redeploy", {**settings, **redeploy.options}, lab.env())
                    _judge_redeploy(verdict, plot, redeploy, result)


def _install_kinds(api):
    for api_version, kind in kinds.CUSTOM:
        definition = open_definition(api_version, kind, f"{kind.lower()}s")
        definition["spec"]["scope"] = "Cluster" if kind in kinds.CLUSTER_SCOPED else "Namespaced"
        api.create(definition)
    for api_version, kind in kinds.CUSTOM:
        api.list(api_version, kind)


def _plant(api, position, fleet, stand_ins):
    namespace = f"fleet-{fleet.seed}-{position}"
    api.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}})
    # What a sweep lists in a namespace depends on whether there is a gang or a leak in it.
    (company,) = random.Random(f"company {fleet.seed}").choices([(), (bystanding_gang,), (control_leaks,)], [5, 4, 1])
    return [KubePlot(api, namespace, fleet.seed, shape, stand_ins) for shape in (*fleet.shapes, *company)]


def _sweeps(plots, in_scope, systems):
    """Each lists other things, and so has other reads in which an owner could seem absent."""
    common = {**UNLIMITED, "cluster_name": "lab", "workload_kinds": kinds.WORKLOAD_KINDS}
    common["exclude_namespaces"] = ["kube-*", f"*{EXCLUDED}"]
    sweep = {**common, "links": [link for plot in plots for link in plot.links], "live_runs": {"ci": ["live"]}}
    sweep |= systems
    scope = {"namespaces": sorted({name for plot in in_scope for name in plot.namespaces})}
    scope["links"] = [link for plot in in_scope for link in plot.links]
    yield "orphan_sweep", "orphan_sweep", sweep, plots, OWNER_RULES
    yield "orphan_sweep with gangs", "orphan_sweep", {**sweep, "gangs": True}, plots, None
    yield "orphan_sweep with gangs and namespaces", "orphan_sweep", {**sweep, **scope, "gangs": True}, in_scope, None
    yield "gang_teardown", "gang_teardown", common, plots, ("leader_ended",)


def _judge_redeploy(verdict, plot, redeploy, result):
    run = f"daemonset_redeploy to {redeploy.options['state']}"
    if redeploy.own_pods:
        own = Plot(plot.seed, control_leaks)
        own.controls = dict.fromkeys(redeploy.own_pods, "old_generation")
        verdict.judge(run, result, [own, plot])
        return
    verdict.runs[run] += 1
    if result.get("changed") or not result.failed:
        verdict.fail(plot, run, "it plans to delete the DaemonSet, and with it something that has a keep mark")
    elif "keep" not in result["msg"]:
        verdict.fail(plot, run, f"it failed for another cause than the keep mark: {result['msg']}")
