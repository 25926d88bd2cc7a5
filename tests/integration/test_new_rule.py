"""The manual's example of a new rule, added to a copy of the collection as the manual says."""

import re
import shutil
import time

from support.running import ROOT, run_module
from support.scene import KEEP


def test_one_file_and_its_entry_in_the_catalog_make_a_rule_with_every_guard(scene, proxy, tmp_path):
    plugins = shutil.copytree(ROOT / "plugins", tmp_path / "ansible_collections/noleak/cluster/plugins")
    rules = plugins / "module_utils/_kube/rules"
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/architecture.md").read_text(), re.DOTALL)
    (rules / "marked_done.py").write_text(example)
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
