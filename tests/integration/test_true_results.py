"""A result says what happened, and warns of settings that do not do what they seem to."""

import subprocess

from lab import objects
from support.running import ROOT, playbook_command, playbook_env
from support.scene import EXPIRES, Scene

PAST = "2020-01-01T00:00:00Z"
# Python imports this at its start, so the fault is in the module's own process.
BUG_AT_THE_READ_BACK = """
import builtins
original = builtins.__build_class__
def build(body, name, *bases, **options):
    made = original(body, name, *bases, **options)
    if name == "Cluster" and "noleak" in made.__module__:
        made.remaining = lambda *_: {}["dummy-secret"]
    return made
builtins.__build_class__ = build
"""


def test_the_list_of_changes_survives_an_unexpected_error(scene, tmp_path):
    leak = scene.pod("leak", gpus=1, annotations={EXPIRES: PAST})
    (tmp_path / "sitecustomize.py").write_text(BUG_AT_THE_READ_BACK)
    variables = {"noleak_namespaces": [scene.namespace], "noleak_min_age": 0}

    done = subprocess.run(
        playbook_command("cleanup.yml", "-vvv", variables=variables),
        env={**playbook_env(scene.lab.env()), "PYTHONPATH": str(tmp_path)},
        cwd=ROOT,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )

    assert scene.gone(leak)
    assert done.returncode and "changed=1" in done.stdout
    assert "unexpected KeyError" in done.stdout
    assert "requested, and not read back" in done.stdout
    assert "in _read_back" in done.stdout


def test_a_finished_owner_that_is_deleted_between_the_looks_still_frees_its_pod(scene, proxy):
    owner = scene.job("owner")
    worker = scene.pod("worker", owners=[owner])
    scene.finish(owner)
    proxy.inject(path="/jobs\\?", after=1, times=1, before=lambda _: scene.api.delete(owner))

    result = scene.sweep(via=proxy)

    assert (result.outcomes, result["converged"]) == ({"worker": ("owner_gone", "done")}, True)
    assert scene.gone(worker)


def test_a_chain_of_owners_that_is_too_long_to_follow_is_reported(scene):
    chain = [scene.pod("owner-0")]
    for number in range(1, 60):
        chain.append(scene.pod(f"owner-{number}", owners=[chain[-1]]))
    for name, owner in (("deep", chain[-1]), ("deep-too", chain[-1]), ("shallow", chain[30])):
        scene.pod(name, owners=[owner])
    for owner in chain:
        scene.finish(owner)

    result = scene.sweep(check=True, skip=["owner_finished", "owner_gone"])
    assert result.outcomes == dict.fromkeys(["deep", "deep-too"], ("owner_unknown", "reported"))
    assert "longer than 50" in result.finding("deep")["evidence"]
    assert scene.sweep().outcomes["shallow"] == ("owner_finished", "done")


def test_a_daemonset_that_a_redeploy_still_holds_is_reported(scene):
    held, _ = (scene.workload("DaemonSet", name) for name in ("held", "healthy"))
    scene.api.delete(scene.api.patch(held, {"metadata": {"finalizers": ["noleak.cluster/redeploy"]}}))

    assert scene.sweep().outcomes == {"held": ("redeploy_unfinished", "reported")}
    scene.api.patch(held, {"metadata": {"finalizers": None}})


def test_exclusions_that_drop_kube_system_warn_while_it_has_a_finding(scene):
    def warnings(**options):
        return str(scene.sweep(check=True, **{"namespaces": None, **options}).get("warnings"))

    assert "kube-system" not in warnings(exclude_namespaces=["prod"])
    leak = scene.api.create(objects.pod("kube-system", "leak", grace=0, annotations={EXPIRES: PAST}))

    assert "kube-system is swept and has a finding" in warnings(exclude_namespaces=["prod"])
    assert "kube-system" not in warnings() + warnings(namespaces=["kube-system"])
    scene.api.delete(leak)


def test_a_fenced_node_that_nothing_mentions_gives_a_warning(still_lab):
    scene = Scene(still_lab)
    scene.pod("stranded", node="removed-node")

    warnings = str(scene.sweep(fenced_nodes=["gpu-1", "removed-node", "gpu-l"])["warnings"])

    assert "fenced_nodes has gpu-l, which no node or pod" in warnings
