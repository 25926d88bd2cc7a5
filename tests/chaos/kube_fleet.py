"""Builds a namespace of leaks and look-alikes. Which is which follows from how it was built, never from a rule."""

from chaos.fleet_scene import FleetScene, is_off
from chaos.verdict import Truth
from lab import objects
from lab.airflow_stand_in import AirflowStandIn, pod_labels
from lab.gitlab import GitLabStandIn
from lab.jenkins import JenkinsLab
from support import custom_kinds, every_leak
from support.container_states import exited, pod_with, running, status_with, waiting
from support.custom_kinds import create
from support.kube_cases import experiment, held_by_kueue, reserving
from support.scene import EXPIRES, KEEP, OWNER, conditions, in_seconds, owner_mark
from support.workload_states import CLEANS, STATES, owner_with_worker

GANG, TRACKING = "scheduling.x-k8s.io/gang-id", "batch.kubernetes.io/job-tracking"
QUEUE = "kueue.x-k8s.io/queue-name"
LOST_NODES = {"fenced": "lost-and-fenced", "unfenced": "lost"}
# All fleets share this namespace, because none lasts long enough for a deletion of its own to become overdue.
OVERDUE = "overdue"
# How the namespaces of the other kinds of trial begin.
OVERSEEN, DISPATCHERS = "overseen", "dispatchers"
PAGE_SIZE = 500
# More objects of a kind than are fetched one by one.
MANY = 34


def prepare(api):
    custom_kinds.install(api)
    api.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": OVERDUE}})
    api.delete(api.create(objects.pod(OVERDUE, "unkillable", gpus=1, node="gpu-1")), grace=1)
    held = api.create(objects.pod(OVERDUE, "backed-up", node="gpu-1", finalizers=["example.com/backup"]))
    api.delete(api.set_status(held, {"phase": "Succeeded"}), grace=0)
    for name in LOST_NODES.values():
        node = api.create({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}})
        api.set_status(node, {"conditions": [{**conditions("Ready")[0], "status": "Unknown"}]})


class KubeFleet:
    module = "orphan_sweep"

    def __init__(self, lab, random, number, stack):
        """No two fleets of a campaign have the same number. It is cleared away when `stack` closes."""
        self._random, self._digits = random, f"{number:06}"
        self.scene = stack.enter_context(FleetScene(lab, f"c{self._digits}"))
        self.api, self.truth = self.scene.api, Truth()
        self.races = [self.recreate_the_victim, self.keep_the_victim]
        self._stand_ins, self._is_reaped = stack, {}
        self._plant(random)

    def _plant(self, random):
        self.races += [self.restart_the_owner, self.keep_the_owner]
        self.options = {
            **(self._all_but_other_fleets() if random.random() < 0.3 else {"namespaces": [self.scene.namespace]}),
            "min_age": 0,
            "gangs": True,
            "fenced_nodes": [LOST_NODES["fenced"]],
            "live_runs": {"ci": ["live"]},
            "reap": [],
        }
        # Every fleet has these, so that each race has a victim, each read a dependent, and a wrong clock an effect.
        self._owner_finished()
        self._owner_gone()
        self._marks()
        for case in random.sample(self._CASES, 4):
            case(self)

    def _all_but_other_fleets(self):
        """The default scope, which reads the whole cluster at once."""
        places = enumerate(self._digits)
        others = [f"c{'?' * at}{d}*" for at, own in places for d in "0123456789" if d != own]
        return {"exclude_namespaces": [*others, f"{OVERSEEN}-*", f"{DISPATCHERS}-*"]}

    def _suspect(self, rule):
        """`leak` if this fleet's operator reaps the rule, and `live` if not."""
        if rule not in self._is_reaped:
            self._is_reaped[rule] = self._random.random() >= 0.5
            self.options["reap"] += [rule] if self._is_reaped[rule] else []
        return self.leak if self._is_reaped[rule] else self.live

    def leak(self, obj):
        self.truth.leaks[_name(obj)] = lambda: self._is_stopped(obj, wholly=True)
        return obj

    def live(self, obj):
        self.truth.leaks.pop(_name(obj), None)
        self.truth.live[_name(obj)] = lambda: self._is_stopped(obj, wholly=False)
        return obj

    def recreate_the_victim(self):
        if self.scene.untouched(self.victim):
            self.api.delete(self.victim)
            self.live(self.scene.pod(self.victim["metadata"]["name"], gpus=1))

    def keep_the_victim(self):
        if self.scene.untouched(self.victim):
            self.live(self.scene.annotate(self.victim, {KEEP: "true"}))

    def restart_the_owner(self):
        if self.scene.untouched(self.worker):
            self.api.set_status(self.trainer, {"conditions": conditions("Failed", "Restarting")})
            self.live(self.worker)

    def keep_the_owner(self):
        if self.scene.untouched(self.worker):
            self.scene.annotate(self.trainer, {KEEP: "true"})
            self.live(self.worker)

    def pad(self):
        """Enough pods for a list to have a second page."""
        self.api.create_many(objects.pod(self.scene.namespace, f"a-{number}") for number in range(PAGE_SIZE))

    def _is_stopped(self, obj, *, wholly):
        now = self.api.get(obj)
        if now is None or now["metadata"]["uid"] != obj["metadata"]["uid"]:
            return True
        if "allocation" in obj.get("status", ()):
            return "allocation" not in now["status"]
        before, after = ((o["metadata"].get("deletionTimestamp"), o["metadata"].get("finalizers")) for o in (obj, now))
        return not wholly and (before != after or is_off(now) != is_off(obj))

    def _deleted(self, pod, grace=None):
        self.api.delete(pod, grace=grace)
        return self.api.get(pod)

    def _owner_finished(self):
        self.trainer, job = create(self.scene, "PyTorchJob", "trainer", CLEANS), self.scene.job("running")
        self.worker = self.leak(self.scene.pod("worker", gpus=8, owners=[self.trainer]))
        self.live(self.scene.pod("of-running", gpus=8, owners=[job]))
        self.live(self.scene.pod("of-both", gpus=1, owners=[self.trainer, job]))
        self.api.set_status(self.trainer, {"conditions": conditions("Failed")})
        self.running_job = self.live(job)

    def _owner_gone(self):
        self.victim = self.leak(self.scene.pod("victim", gpus=1, annotations=self.scene.gone_owner()))
        self.live(self.scene.pod("helper", gpus=1, annotations=owner_mark(self.live(self.scene.pod("dispatcher")))))

    def _workload_of_a_dead_pod(self):
        dead = self.scene.pod("dead-launcher")
        for name, mark, tie in (
            ("marked", self.leak, {"annotations": owner_mark(dead)}),
            ("installed", self._suspect("outlived_owner"), {"owners": [dead]}),
        ):
            mark(self.scene.pod(f"{name}-x", gpus=1, owners=[mark(self.scene.workload("ReplicaSet", name, **tie))]))
        self.live(self.scene.finish(dead, "Failed"))

    def _marks(self):
        self.leak(self.scene.pod("expired", annotations={EXPIRES: in_seconds(-3600)}))
        self.live(self.scene.pod("expires-soon", annotations={EXPIRES: in_seconds(3600)}))
        self.live(self.scene.pod("kept-a-while", annotations={**self.scene.gone_owner(), KEEP: in_seconds(3600)}))
        self.live(self.scene.pod("unreadable-mark", annotations={OWNER: "pod:what"}))

    def _runs(self):
        self.leak(self.scene.pod("of-ended-run", annotations={OWNER: "run:ci/over"}))
        self.live(self.scene.pod("of-live-run", annotations={OWNER: "run:ci/live"}))

    def _airflow(self):
        airflow = self._stand_ins.enter_context(AirflowStandIn())
        for mark, state in ((self.leak, "failed"), (self.live, "deferred")):
            mark(self.scene.pod(f"of-{state}-task", gpus=1, labels=pod_labels(task=state)))
            airflow.task(state, task=state)
        self.live(self.scene.pod("of-another-airflow", labels=pod_labels(run="unknown", task="failed")))
        self.options["airflow"] = airflow.options(self.scene.namespace)
        self.settles_in = 1.1

    def _gitlab(self):
        gitlab = self._stand_ins.enter_context(GitLabStandIn())
        for number, (mark, status) in enumerate(((self.leak, "canceled"), (self.live, "canceling")), 1):
            mark(self.scene.pod(f"of-{status}-job", gpus=1, **gitlab.pod_marks(number)))
            gitlab.job(number, status)
        self.live(self.scene.pod("of-a-hidden-job", **gitlab.pod_marks(3)))
        self.live(self.scene.pod("of-another-gitlab", **gitlab.pod_marks(1, "https://staging.example")))
        self.options["gitlab"] = gitlab.options()
        self.settles_in = 1.1

    def _jenkins(self):
        jenkins = self._stand_ins.enter_context(JenkinsLab())
        self._suspect("labelled_owner_ended")(self.scene.pod("left-agent", gpus=1, **jenkins.pod_marks("train", 1)))
        self.live(self.scene.pod(jenkins.agent("reused-agent", busy=True), gpus=1, **jenkins.pod_marks("train", 1)))
        self.live(self.scene.pod("of-another-jenkins", **jenkins.pod_marks("train", 1, "https://staging.example")))
        jenkins.ended_build("train", 1)
        self.options["jenkins"] = jenkins.options()
        self.settles_in = 1.1

    def _makers(self):
        def spark(role, app):
            return self.scene.pod(f"{role}-{app}", gpus=1, labels={"spark-role": role, "spark-app-selector": app})

        self._suspect("spark_driver_finished")(spark("executor", "over"))
        self.live(self.scene.finish(spark("driver", "over")))
        for role, app in (("driver", "going"), ("executor", "going"), ("executor", "client-mode")):
            self.live(spark(role, app))
        self.live(self.scene.pod("runner"))
        for mark, runner in ((self._suspect("actions_runner_gone"), "dead-runner"), (self.live, "runner")):
            mark(self.scene.pod(f"{runner}-workflow", gpus=1, labels={"runner-pod": runner}))

    def _links(self):
        self.scene.job("parent", labels={"run": "on"})
        self.leak(self.scene.pod("child-off", labels={"run": "off"}))
        self.live(self.scene.pod("child-on", labels={"run": "on"}))
        self.options["links"] = [
            {"children": {"name_pattern": "child-*"}, "parent": {"kind": "Job", "shared_label": "run"}}
        ]

    def _kinds(self):
        for kind in self._random.sample(sorted(STATES), 3):
            spec, ended, alive = STATES[kind]
            for mark, name, states in ((self.leak, "ended", ended), (self.live, "alive", alive)):
                if states:
                    mark(
                        owner_with_worker(self.scene, kind, f"{name}-{kind.lower()}", spec, self._random.choice(states))
                    )

    def _many_owners(self):
        for number in range(MANY):
            job = self.scene.job(f"many-{number}")
            pod = self.scene.pod(f"many-{number}", owners=[job])
            if self._random.random() < 0.1:
                self.leak(pod)
                self.live(self.scene.finish(job, "Failed"))
            else:
                self.live(pod)

    def _gangs(self):
        leaders = {gang: self.scene.job(f"{gang}-orch", labels={GANG: gang}) for gang in ("over", "going")}
        self.leak(self.scene.pod("over-rank", gpus=4, labels={GANG: "over"}))
        self.live(self.scene.pod("going-rank", gpus=4, labels={GANG: "going"}))
        self._suspect("leader_missing")(self.scene.pod("leaderless-rank", gpus=4, labels={GANG: "leaderless"}))
        self.live(self.scene.finish(leaders["over"], "Failed"))

    def _partial_gang(self):
        self.live(self.scene.pod("half-orch", gpus=4, labels={GANG: "half"}))
        # The scheduler runs, so it asks for more than any node has.
        waiting = self.live(self.scene.pod("half-waiting", gpus=1000, node=None, labels={GANG: "half"}))
        self.api.set_status(
            waiting, {"conditions": [{**conditions("PodScheduled")[0], "status": "False", "reason": "Unschedulable"}]}
        )

    def _rejected(self):
        status = {"phase": "Failed", "reason": "UnexpectedAdmissionError"}
        self.leak(
            self.api.set_status(self.scene.pod("rejected", owners=[self.scene.workload("ReplicaSet", "flood")]), status)
        )
        self.live(self.api.set_status(self.scene.pod("rejected-and-counted", owners=[self.running_job]), status))

    def _finalizers(self):
        over = self.scene.job("over")
        for mark, owner in ((self.leak, over), (self.live, self.running_job)):
            pod = self.scene.pod(f"held-by-{owner['metadata']['name']}", owners=[owner], finalizers=[TRACKING])
            mark(self._deleted(self.scene.finish(pod)))
        self.scene.finish(over)

    def _lost_nodes(self):
        for mark, node in ((self.leak, LOST_NODES["fenced"]), (self.live, LOST_NODES["unfenced"])):
            mark(self._deleted(self.scene.pod(f"on-{node}", node=node), grace=1))
        self.settles_in = 1.1

    def _suspects(self):
        labels = {"batch.kubernetes.io/job-name": "deleted", "batch.kubernetes.io/controller-uid": "0"}
        self._suspect("job_abandoned")(self.scene.pod("abandoned", labels=labels))
        keeper = create(self.scene, "PyTorchJob", "keeper")
        self._suspect("kept_by_policy")(self.scene.pod("kept-by-policy", gpus=1, owners=[keeper]))
        self.api.set_status(keeper, {"conditions": conditions("Failed")})
        not_ready = [{**conditions("ContainersReady")[0], "status": "False"}]
        stalled = self._suspect("not_starting")
        stalled(every_leak.plant_a_crashing_replica(self.scene))
        stalled(
            self.scene.set_container(
                self.scene.pod("no-image", gpus=1), {"waiting": {"reason": "ImagePullBackOff"}}, conditions=not_ready
            )
        )

    def _ended_unnoticed(self):
        job = self.live(create(self.scene, "RayJob", "unnoticed"))
        cluster = self.live(create(self.scene, "RayCluster", "unnoticed", owners=[job]))
        self.live(self.scene.pod("unnoticed-head", gpus=1, owners=[cluster]))
        self.live(self.scene.finish(self.scene.job("unnoticed", owners=[job])))
        self.api.set_status(job, {"jobDeploymentStatus": "Running"})

    def _idle_holders(self):
        """All are only reported."""
        for name, states in (("no-volume", {"main": waiting()}), ("proxied", {"main": exited(), "proxy": running()})):
            self.live(self.api.set_status(pod_with(self.scene, name, states), status_with(states)))
        self.live(self._deleted(self.scene.pod("stopping", gpus=1), grace=1))
        over = self.live(self.scene.finish(self.scene.job("long-over"), at=in_seconds(-3600)))
        self.live(self.scene.pod("latecomer", gpus=1, owners=[over]))
        job = self.live(create(self.scene, "PyTorchJob", "one-rank-short"))
        ranks = [self.live(self.scene.pod(f"short-{number}", gpus=1, owners=[job])) for number in range(2)]
        self.scene.finish(ranks[0])

    def _unfinished_redeploy(self):
        held = {"metadata": {"finalizers": ["noleak.cluster/redeploy"]}}
        self.live(self._deleted(self.api.patch(self.scene.workload("DaemonSet", "held"), held)))

    def _quota(self):
        gone, in_use = self.scene.gone_owner(), ["kueue.x-k8s.io/resource-in-use"]
        self.leak(create(self.scene, "VolcanoGroup", "podless", annotations=gone))
        self.live(create(self.scene, "VolcanoGroup", "new", owners=[self.running_job]))
        self.leak(create(self.scene, "Workload", "ownerless", annotations=gone, finalizers=in_use))
        evicted = create(self.scene, "Workload", "evicted", owners=[self.running_job], finalizers=in_use)
        self.live(
            self.api.set_status(
                evicted,
                {"conditions": [{**each, "reason": "Preempted"} for each in conditions("QuotaReserved", "Evicted")]},
            )
        )

    def _unused_quota(self):
        job = self.scene.job("reserving")
        self._suspect("quota_held")(reserving(self.scene, "of-finished", owners=[job]))
        self.live(reserving(self.scene, "of-running", owners=[self.running_job]))
        self.live(self.scene.finish(job))
        create(self.scene, "Workload", "unadmitted")
        self.leak(self.api.get(held_by_kueue(self.scene, "of-unadmitted", "unadmitted")))
        self.live(self.api.get(held_by_kueue(self.scene, "of-admitted", "of-running")))

    def _marks_on_an_unknown_kind(self):
        self.live(experiment(self.scene, "due-later", annotations={EXPIRES: in_seconds(3600)}))
        self._suspect("mark_not_applied")(experiment(self.scene, "due", annotations={EXPIRES: in_seconds(-3600)}))

    def _other_cleaners(self):
        self._suspect("ttl_passed")(self.scene.pod("ran-out", gpus=1, annotations={"janitor/ttl": "0s"}))
        self.live(self.scene.pod("has-a-week", gpus=1, annotations={"janitor/ttl": "1w"}))

    def _switched(self, mark, switch, pod):
        """The leak has ended once `switch` is off, and the controller does the rest. That object itself must stay."""
        self.scene.stop_when_off(switch, pod)
        if mark == self.live:
            self.live(switch)
            self.live(pod)
        else:
            self.truth.leaks[_name(pod)] = lambda: is_off(self.api.get(switch) or switch)
            self.truth.live[_name(switch)] = lambda: not self.scene.untouched(switch)

    def _switches(self):
        for name, mark, ttl in (("timed-out", self._suspect("ttl_passed"), "0s"), ("in-time", self.live, "1w")):
            kind, marks = self._random.choice(("Job", "StatefulSet")), {"annotations": {"janitor/ttl": ttl}}
            top = self.scene.job(name, **marks) if kind == "Job" else self.scene.workload(kind, name, **marks)
            self._switched(mark, top, self.scene.pod(f"{name}-0", gpus=1, owners=[top]))

    def _suspensions(self):
        for gang, mark in (("headless", self._suspect("leader_missing")), ("led", self.live)):
            plain = self.scene.job(f"{gang}-plain", labels={GANG: gang})
            self._switched(mark, plain, self.scene.pod(f"{gang}-plain-0", gpus=1, owners=[plain]))
            queued = self.live(self.scene.job(f"{gang}-queued", labels={GANG: gang, QUEUE: "main"}))
            workload = create(self.scene, "Workload", f"job-{gang}-queued", {"active": True}, owners=[queued])
            self._switched(mark, workload, self.scene.pod(f"{gang}-queued-0", gpus=1, owners=[queued]))
        self.live(self.scene.pod("led-orch", labels={GANG: "led"}))

    def _long_overdue(self):
        if "namespaces" in self.options:
            self.options["namespaces"].append(OVERDUE)
        self.live(self.api.get(objects.pod(OVERDUE, "unkillable")))
        self.live(self.api.get(objects.pod(OVERDUE, "backed-up")))

    def _placeholders(self):
        annotations = {
            "yunikorn.apache.org/placeholder": "true",
            "yunikorn.apache.org/schedulingPolicyParameters": "placeholderTimeoutInSeconds=1",
        }
        for mark, app in ((self.leak, "over"), (self.live, "going")):
            mark(
                self.scene.pod(
                    f"placeholder-{app}",
                    labels={"applicationId": f"{self.scene.namespace}-{app}"},
                    annotations=annotations,
                )
            )
        self.live(self.scene.pod("real", labels={"applicationId": f"{self.scene.namespace}-going"}))
        self.settles_in = 1.1

    def _claims(self):
        gone, using = self.scene.pod("former-consumer"), self.live(self.scene.pod("consumer"))
        self.leak(custom_kinds.allocated_claim(self.scene, "left", gone))
        self.live(custom_kinds.allocated_claim(self.scene, "shared", gone, using))
        self.api.delete(gone)

    # Seconds until every leak is one.
    settles_in = 0.0
    _CASES = (
        _workload_of_a_dead_pod,
        _kinds,
        _many_owners,
        _partial_gang,
        _runs,
        _airflow,
        _makers,
        _gitlab,
        _jenkins,
        _links,
        _gangs,
        _rejected,
        _finalizers,
        _lost_nodes,
        _suspects,
        _idle_holders,
        _ended_unnoticed,
        _unfinished_redeploy,
        _quota,
        _unused_quota,
        _marks_on_an_unknown_kind,
        _other_cleaners,
        _switches,
        _suspensions,
        _long_overdue,
        _placeholders,
        _claims,
    )


def _name(obj):
    return f"{obj['kind']} {obj['metadata']['name']}"
