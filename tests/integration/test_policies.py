"""One list of policies against a real API server and a real Slurm."""

import pytest

from lab.kube import KubeLab
from lab.kubeconfig import write_kubeconfig
from lab.proxy import FaultProxy
from lab.slurm import VERSIONS
from releases import RELEASES
from support.dispatching import DEAD, LIVE, HeadNode
from support.kube_cases import leaks
from support.running import run_module, run_playbook
from support.scene import Scene
from support.slurm_scene import SlurmScene

POLICIES = [
    {"name": "production", "match": {"namespace_selector": "tier=prod", "accounts": ["prod"]}, "mode": "report"},
    {"name": "teams", "match": {"namespaces": ["team-*"], "partitions": ["main", "mian"]}, "min_age": 0},
]


@pytest.fixture(scope="module")
def lab():
    with KubeLab(kubelets="none", controllers=False) as lab:
        yield lab


@pytest.fixture(scope="module")
def slurm():
    with SlurmScene.started(VERSIONS[-1], cloud_nodes=1) as scene:
        yield scene


def decided(result):
    return sorted((each["outcome"], each.get("policy")) for each in result["findings"])


def test_on_kubernetes_under_the_first_released_role(lab, tmp_path):
    dev, prod, outside = (Scene(lab, prefix=prefix) for prefix in ("team", "team", "other"))
    lab.kubectl("label", "namespace", prod.namespace, "tier=prod")
    (leak,), staying = leaks(dev, 1), [*leaks(prod, 1), *leaks(outside, 1), dev.pod("live")]
    lab.kubectl("apply", "-f", RELEASES[0] / "rbac/acting.yaml")
    token = lab.service_account_token("noleak", "noleak-cleanup")
    env = {**lab.env(), "KUBECONFIG": str(write_kubeconfig(tmp_path / "account", lab.server, lab.ca_file, token))}
    options = {"namespaces": ["team-*"], "policies": POLICIES, "min_age": "1d"}

    with FaultProxy(lab) as proxy:
        proxy.inject(path=r"/namespaces(/[\w-]+)?($|\?)", status=403)
        blind = dev.sweep(via=proxy, **options)
    assert (decided(blind), blind.failed) == ([("blocked", None)] * 2, True)
    assert dev.untouched(leak, *staying)

    assert decided(run_module("orphan_sweep", options, env, check=True)) == [
        ("planned", "teams"),
        ("reported", "production"),
    ]
    variables = {f"noleak_{option}": value for option, value in options.items()}
    played = run_playbook("noleak.cluster.cleanup", env=env, variables=variables)
    assert played.returncode == 0, played.stdout
    assert dev.gone(leak) and dev.untouched(*staying)


def test_on_slurm_jobs(slurm):
    head = HeadNode(slurm.lab, "policies")
    leak, live, reported, awaited = (
        head.submit(owner, f"--account={account}", "--begin=now+1hour", running=False)
        for owner, account in ((DEAD, "ci"), (LIVE, "ci"), (DEAD, "Prod"), (DEAD, "ci"))
    )
    needs_it = ("--account=prod", f"--dependency=afterok:{awaited}", "--kill-on-invalid-dep=yes")
    follower = head.submit(None, *needs_it, running=False)

    blind = head.sweep(policies=POLICIES, slurm_bin_dir=head.bin_with(squeue="echo Access denied >&2; exit 1"))
    assert (blind.failed, blind["changed"]) == (True, False)
    result = head.sweep(policies=POLICIES, min_age="1d")

    assert decided(result) == [("done", "teams"), ("reported", "production"), ("reported", "production")]
    assert "has mian, which matches no partition" in str(result["warnings"])
    assert [job for job in (leak, live, reported, awaited, follower) if not head.states(job)] == [leak]


def test_a_policy_that_takes_a_user_for_an_account_gives_a_warning(slurm):
    head = HeadNode(slurm.lab, "users")
    job = head.submit(DEAD, "--begin=now+1hour", running=False)
    user = slurm.lab.run("squeue", "--noheader", f"--jobs={job}", "--format=%u").strip()
    policies = [{"name": name, "match": {"accounts": [name]}, "mode": "report"} for name in (user, "physics")]

    warnings = str(head.sweep(policies=policies, check=True)["warnings"])
    slurm.lab.run("scancel", job)

    assert f"The policy {user} does not cover the jobs of {user} that have no account" in warnings
    assert "physics" not in warnings


def test_on_slurm_nodes(slurm):
    slurm.give_address(1)
    in_the_cloud = {"name": "cloud", "match": {"partitions": ["cl*"]}, "mode": "report"}

    assert decided(slurm.run(policies=[*POLICIES, in_the_cloud])) == [("reported", "cloud")]
    assert slurm.has_address(1)
    assert decided(slurm.run(policies=POLICIES)) == [("done", None)]
    assert not slurm.has_address(1)
