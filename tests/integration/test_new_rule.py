"""The manual's example of a new rule, added to a copy of the collection as the manual says."""

import re
import shutil
import subprocess
import sys
import time

import pytest

from support.running import ROOT, run_module
from support.scene import KEEP


def manuals_example():
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/architecture.md").read_text(), re.DOTALL)
    return example


@pytest.fixture
def rules(tmp_path):
    plugins = shutil.copytree(ROOT / "plugins", tmp_path / "ansible_collections/noleak/cluster/plugins")
    return plugins / "module_utils/_kube/rules"


def test_one_file_and_its_entry_in_the_catalog_make_a_rule_with_every_guard(scene, proxy, rules, tmp_path):
    (rules / "marked_done.py").write_text(manuals_example())
    with (rules / "catalog.py").open("a") as catalog:
        catalog.write("from . import marked_done\nSWEEP_RULES += (Rule(marked_done.marked_done),)\n")

    def sweep(**options):
        env = {**scene.lab.env(), "KUBECONFIG": str(proxy.kubeconfig), "NOLEAK_TEST_PACKAGES": str(tmp_path)}
        return run_module("orphan_sweep", {"namespaces": [scene.namespace], **options}, env)

    old, recent = ({"example.com/done-at": str(int(time.time()) - age)} for age in (3600, 5))
    leak = scene.pod("leak", gpus=8, labels=old)
    staying = [
        scene.pod("young", labels=recent),
        scene.pod("kept", labels=old, annotations={KEEP: "true"}),
        scene.pod("live"),
    ]

    assert not sweep(skip=["marked_done"])["findings"]
    assert sweep(max_owners=0).finding("leak")["outcome"] == "blocked"
    proxy.inject(path=f"/namespaces/{scene.namespace}$", status=403, times=1)
    assert sweep().finding("leak")["outcome"] == "blocked" and scene.untouched(leak)
    result = sweep()

    outcomes = {"leak": "done", "young": "too_young", "kept": "kept"}
    assert result.outcomes == {name: ("marked_done", outcome) for name, outcome in outcomes.items()}
    assert result["summary"]["accelerators_freed"] == {"nvidia.com/gpu": 8}
    assert scene.gone(leak) and scene.untouched(*staying)


# name: (the example's text, the slip, mypy's error code)
SLIPS = {
    "wrong_field": ("since=", "sinse=", "call-arg"),
    "wrong_type": ("int(done_at)", "done_at", "arg-type"),
    "wrong_attribute": ("pod.labels", "pod.lables", "attr-defined"),
    "wrong_target": ("deleting(cluster, pod)", "pod", "arg-type"),
    "wrong_read": ("int(done_at)))", "int(done_at)), depends_on=(pod,))", "arg-type"),
}


def test_mypy_accepts_the_example_and_catches_a_wrong_field_or_type_in_it(rules, tmp_path):
    example = manuals_example()
    sources = {"marked_done": example, **{name: example.replace(*slip[:2]) for name, slip in SLIPS.items()}}
    for name, source in sources.items():
        (rules / f"{name}.py").write_text(source)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)

    command = [sys.executable, "-m", "mypy", *(rules / f"{name}.py" for name in sources)]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False).stdout

    errors = set(re.findall(r"(\w+)\.py:\d+: error: .*\[([\w-]+)\]$", output, re.MULTILINE))
    assert errors == {(name, code) for name, (_, _, code) in SLIPS.items()}, output
