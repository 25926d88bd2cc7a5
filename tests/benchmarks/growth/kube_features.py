"""What a sweep of Kubernetes does around its rules. Notices, the history and notifications need real runs."""

from benchmarks.growth.kube_plot import cases
from benchmarks.growth.kube_rules import leader_ended, of_finished_job
from support.custom_kinds import allocated_claim
from support.json_server import JsonServer
from support.kube_cases import pod_with_claim


def with_a_policy_each(p):
    policy = {"match": {"namespaces": [p.scene.namespace]}, "mode": "report"}
    if p.scene.namespace != "team" or p.number == 1:
        p.options.setdefault("policies", []).append(policy)
    return of_finished_job(p)


def with_history(p):
    p.options["history_dir"] = lambda: str(p.around.new_folder())
    return of_finished_job(p)


def with_notifications(p):
    server = p.once(lambda: p.around.enter(JsonServer(lambda request: (200, {}))), for_all=True)
    p.options["notify"] = {"webhook_url": server.url, "alertmanager_url": server.url}
    p.options["contact_keys"] = ["contact"]
    return p.pod(owners=[p.once(lambda: p.scene.finish(p.scene.job(p.group, labels={"contact": p.group})))])


def beside_healthy_work(p):
    """Devices are held by requests and through claims."""
    job = p.once(lambda: p.scene.job(f"{p.group}-running"))
    p.scene.pod(f"{p.name}-plain", gpus=8, owners=[job])
    allocated_claim(p.scene, p.name, pod_with_claim(p.scene, f"{p.name}-claiming", p.name, owners=[job]))
    return of_finished_job(p)


CASES = [
    *cases("a policy for each namespace", "reported", with_a_policy_each, rule="owner_finished", shapes=["spread"]),
    *cases("held devices", "planned", beside_healthy_work, rule="owner_finished"),
    *cases("notices", "warned", of_finished_job, rule="owner_finished", check=False, notice="1h"),
    *cases("history", "done", with_history, rule="owner_finished", check=False),
    *cases("notifications", "done", with_notifications, rule="owner_finished", check=False),
    *cases("releasing gangs", "done", leader_ended, rule="leader_ended", check=False, gangs=True),
]
