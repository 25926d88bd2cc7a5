"""audit.yml changes nothing, even if one of its two protections stops working."""

import shutil

import pytest

from support.running import ROOT, run_playbook

KEYWORD = "playbooks/cleanup.yml", " or __noleak_read_only is defined }}", " }}"
MODULE = "plugins/module_utils/_ansible/task.py", " or READ_ONLY_VARIABLE in os.environ", ""


@pytest.mark.parametrize("broken", [[KEYWORD], [MODULE], [KEYWORD, MODULE]], ids=["keyword", "module", "both"])
def test_either_protection_is_enough(scene, tmp_path, broken):
    for folder in ("collections", "meta", "playbooks", "plugins", "roles"):
        shutil.copytree(ROOT / folder, tmp_path / folder, symlinks=True)
    for file in ("ansible.cfg", "galaxy.yml"):
        shutil.copy(ROOT / file, tmp_path)
    for file, old, new in broken:
        text = (tmp_path / file).read_text()
        assert old in text
        (tmp_path / file).write_text(text.replace(old, new))
    leak = scene.pod("leak", annotations=scene.gone_owner())
    variables = {"noleak_namespaces": [scene.namespace], "noleak_min_age": 0}

    done = run_playbook("noleak.cluster.audit", env=scene.lab.env(), variables=variables, cwd=tmp_path)

    assert done.returncode == 0, done.stdout
    # Breaking both shows that each edit does remove a protection.
    assert scene.gone(leak) if len(broken) == 2 else scene.untouched(leak) and "1 planned" in done.stdout
