"""The pods of these tests run the collection as it is in the working tree, and never an older copy."""

import hashlib

from support.running import ROOT
from support.scene import Scene


def test_a_pod_has_exactly_the_code_of_the_working_tree(cluster):
    patterns = ("plugins/**/*.py", "playbooks/**/*.yml", "roles/**/*.yml")
    files = [file for pattern in patterns for file in ROOT.glob(pattern)]
    expected = {f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.relative_to(ROOT)}" for file in files}
    folder = "/usr/share/ansible/collections/ansible_collections/noleak/cluster"
    script = f"shopt -s globstar; cd {folder} && sha256sum {' '.join(patterns)}"

    pod = Scene(cluster).pod("checksums", image="example.com/trainer:1.0", script=script)

    assert cluster.exit_code(pod) == 0, cluster.log(pod)
    assert set(cluster.log(pod).splitlines()) == expected
