"""Writes the folder of one release from that commit's own code: `make release-snapshot ARGS=COMMIT`."""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

from releases.interface import describe
from releases.samples import Sampler
from support.running import ROOT


def main():
    parser = argparse.ArgumentParser(prog="releases", description=__doc__)
    parser.add_argument("commit", help="the tag or commit that was released")
    wanted = parser.parse_args().commit
    git = ["git", "-C", ROOT]
    found = subprocess.run([*git, "rev-parse", "--verify", "--quiet", f"{wanted}^{{commit}}"], capture_output=True)
    if found.returncode:
        sys.exit(f"{wanted} is not a commit of this repository; name the release's tag or commit.")
    commit = found.stdout.decode().strip()
    with tempfile.TemporaryDirectory() as checkout, tempfile.TemporaryDirectory() as scratch:
        root, draft = Path(checkout), Path(scratch, "draft")
        subprocess.run(["tar", "-x", "-C", root], input=subprocess.check_output([*git, "archive", commit]), check=True)
        folder = Path(__file__).with_name(yaml.safe_load((root / "galaxy.yml").read_text())["version"])
        if folder.exists():
            sys.exit(
                f"{folder.relative_to(ROOT)} exists, and a release never changes; raise the version in galaxy.yml."
            )
        shutil.copytree(root / "examples/rbac", draft / "rbac")
        interface = describe(root)
        (draft / "interface.yml").write_text(
            f"---\ncommit: {commit}\n"
            + yaml.safe_dump({"options": interface["options"]}, default_flow_style=None, width=200)
            + yaml.safe_dump({"names": interface["names"]}, width=200)
        )
        Sampler(root, draft).collect()
        shutil.copytree(draft, folder)
    print(f"Wrote {folder.relative_to(ROOT)}; commit it.")


if __name__ == "__main__":
    main()
