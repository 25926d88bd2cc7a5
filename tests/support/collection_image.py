"""An image with this collection, for the examples' pods. It is built from packages, with no container engine.

It is laid out as ansible-builder lays out an execution environment, and has that tool's entrypoint.
"""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from lab import conda, image
from lab.cache import cached, contents
from lab.errors import LabError
from support.running import BIN, ROOT, playbook_env

# The last one is glibc. Its name differs by architecture.
PACKAGES = ("python 3.12.* *_cpython", "bash", "coreutils", "sed", "kubernetes-client ==1.34.3")
PACKAGES += (f"sysroot_linux-{os.uname().machine.removeprefix('x86_')} 2.28.*",)
REQUIREMENTS, PINS = ROOT / "requirements.txt", ROOT / "requirements-dev.txt"
UNUSED = ("conda-meta", "include", "share", "bin/kubectl-convert", "lib/python3.12/site-packages/pip")
ENTRYPOINT = "opt/builder/bin/entrypoint"


def write(archive: Path, tags: Sequence[str]) -> None:
    """The collection is built from the working tree each time. Only the layer below it is cached."""
    with tempfile.TemporaryDirectory(dir=archive.parent) as folder:
        scratch = Path(folder)
        galaxy = [BIN / "ansible-galaxy", "collection"]
        _run(*galaxy, "build", ROOT, "--output-path", scratch)
        (package,) = scratch.glob("*.tar.gz")
        # Without --force it installs nothing if it finds the same version in another folder.
        _run(*galaxy, "install", "--offline", "--force", package, "-p", scratch / "root/usr/share/ansible/collections")
        layers = [base_layer(), image.write_layer(scratch / "root", scratch / "collection.tar")]
        settings = {"Env": ["PATH=/usr/local/bin:/usr/bin:/bin", "LANG=C.UTF-8"], "WorkingDir": "/runner"}
        image.write_archive(archive, layers, tags, Entrypoint=[f"/{ENTRYPOINT}", "dumb-init"], **settings)


def base_layer() -> Path:
    """All but the collection: glibc, bash as sh, kubectl, Python and what requirements.txt asks for."""

    def build(folder: Path) -> None:
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            root = Path(scratch, "root")
            _install_packages(root / "usr/local")
            _move_glibc(root)
            _add_system_files(root)
            image.write_layer(root, folder / "layer.tar")

    recipe = contents(REQUIREMENTS, PINS, Path(__file__), Path(image.__file__))
    return cached("kind-python", recipe, build) / "layer.tar"


def _install_packages(prefix: Path) -> None:
    prefix.mkdir(parents=True)
    conda.install(PACKAGES, prefix)
    options = ["--compile-bytecode", "--python", prefix / "bin/python", "--constraint", PINS]
    _run(BIN / "uv", "pip", "install", *options, "--requirement", REQUIREMENTS, "dumb-init==1.2.5")
    # These scripts name their Python by the path that it has during the build.
    for script in prefix.glob("bin/ansible*"):
        script.write_text(script.read_text().replace(str(prefix), "/usr/local"))
    _run("rm", "-rf", *(prefix / path for path in UNUSED))


def _move_glibc(root: Path) -> None:
    (glibc,) = root.glob("usr/local/*/sysroot")
    (root / "usr/lib").mkdir()
    (glibc / "usr/lib/locale/C.utf8").rename(_with_parent(root / "usr/lib/locale/C.utf8"))
    (glibc / "usr/bin/getent").rename(_with_parent(root / "usr/bin/getent"))
    (glibc / "lib64").rename(root / "lib64")
    (root / "lib").symlink_to("lib64")
    shutil.rmtree(glibc.parent)


def _add_system_files(root: Path) -> None:
    for link, target in {"bin/sh": "bash", "bin/bash": "bash", "usr/bin/env": "env"}.items():
        _with_parent(root / link).symlink_to(f"/usr/local/bin/{target}")
    _with_parent(root / ENTRYPOINT).write_bytes((files("ansible_builder") / "_target_scripts/entrypoint").read_bytes())
    _with_parent(root / "etc/passwd").write_text("root:x:0:0:root:/root:/bin/bash\n")
    for folder in ("root", "runner", "tmp"):
        (root / folder).mkdir()
    # Any user in group 0 may add itself to the users, and work in /runner.
    for path, mode in {ENTRYPOINT: 0o755, "etc/passwd": 0o664, "runner": 0o775, "tmp": 0o1777}.items():
        (root / path).chmod(mode)


def _with_parent(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _run(*command: str | Path) -> None:
    done = subprocess.run(command, env=playbook_env(os.environ), input="", capture_output=True, text=True, check=False)
    if done.returncode:
        raise LabError(f"{' '.join(map(str, command))} failed: {done.stderr.strip()}")
