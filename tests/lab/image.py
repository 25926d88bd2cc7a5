"""Container images in the format of `docker save`, made without a container engine."""

import hashlib
import io
import json
import platform
import subprocess
import tarfile
import tempfile
from collections.abc import Sequence
from pathlib import Path

from lab.objects import IMAGE, RUN_UNTIL_SIGTERM

GO_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


def write_layer(folder: Path, layer: Path) -> Path:
    """Pack `folder` as the root of a file system. Root owns each file, and every user can read it."""

    def normalize(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
        entry.mode |= 0o555 if entry.mode & 0o100 else 0o444
        return entry

    with tarfile.open(layer, "w", format=tarfile.GNU_FORMAT) as tar:
        tar.add(folder, ".", filter=normalize)
    return layer


def write_archive(archive: Path, layers: Sequence[Path], tags: Sequence[str], **settings: object) -> None:
    """`settings` are the image's configuration, such as Env, Cmd and Entrypoint."""
    names = [f"{number}/layer.tar" for number in range(len(layers))]
    config = {
        "architecture": GO_ARCHITECTURES.get(platform.machine(), platform.machine()),
        "os": "linux",
        "config": settings,
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{_sha256(layer)}" for layer in layers]},
    }
    manifest = [{"Config": "config.json", "RepoTags": tags, "Layers": names}]
    with tarfile.open(archive, "w") as tar:
        for name, document in {"config.json": config, "manifest.json": manifest}.items():
            content = json.dumps(document).encode()
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            tar.addfile(entry, io.BytesIO(content))
        for name, layer in zip(names, layers, strict=True):
            tar.add(layer, name)


def write_image(busybox: Path, archive: Path) -> None:
    """The lab's busybox image. It serves as each pod's sandbox, and as the image of most workloads."""
    applets = subprocess.run([busybox, "--list"], check=True, capture_output=True, text=True).stdout.split()
    with tempfile.TemporaryDirectory(dir=archive.parent) as scratch:
        programs = Path(scratch, "root/bin")
        programs.mkdir(parents=True)
        (programs / "busybox").write_bytes(busybox.read_bytes())
        (programs / "busybox").chmod(0o755)
        for name in set(applets) - {"busybox"}:
            (programs / name).symlink_to("busybox")
        layer = write_layer(programs.parent, Path(scratch, "layer.tar"))
        write_archive(archive, [layer], [IMAGE], Env=["PATH=/bin"], Cmd=["/bin/sh", "-c", RUN_UNTIL_SIGTERM])


def _sha256(path: Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
