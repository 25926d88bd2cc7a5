"""The version of the collection that is on trial: this checkout, another folder, or a commit."""

import contextlib
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from support.running import ROOT, Result, result_of, run_module, start_module

# Fleets share a sweep, so no cap and no limit on the result may hide a finding.
UNLIMITED = {"min_age": 0, "max_owners": 10**6, "max_fleet_percent": 100, "max_findings": 10**6}
TIMEOUT = 170


class NoSuchProduct(Exception):
    pass


@dataclass(frozen=True)
class Product:
    root: Path = ROOT

    @property
    def wrapper(self):
        return self.root / "roles/slurm_dispatch/files/noleak-sbatch"

    def known_of(self, options):
        """Those of these options of the sweeps that this version has."""
        files = ("plugins/doc_fragments/common.py", "plugins/modules/slurm_node_reset.py")
        documentation = "".join((self.root / file).read_text() for file in files)
        return {name: value for name, value in options.items() if f"\n  {name}:" in documentation}

    def known_to_a_redeploy(self, options):
        """Older versions of that module take no `workload_kinds`."""
        return options if "common.kinds" in (self.root / "plugins/modules/daemonset_redeploy.py").read_text() else {}

    def check(self, module, options, env):
        """The module's result in check mode. A crash is a failed result."""
        options = {"timeout": TIMEOUT, **options}
        try:
            if self.root == ROOT:
                return run_module(module, options, env, check=True)
            return result_of(start_module(module, options, env, check=True, root=self.root))
        except (AssertionError, ValueError, subprocess.TimeoutExpired) as crash:
            return Result(failed=True, msg=f"it crashed: {crash}")


@contextlib.contextmanager
def product_at(where):
    """`where` is the folder of a checkout, or a revision in this repository."""
    if Path(where, "collections/ansible_collections/noleak/cluster").is_dir():
        yield Product(Path(where).resolve())
        return
    command = ["git", "archive", "--end-of-options", where, "collections", "plugins", "roles"]
    archive = subprocess.run(command, cwd=ROOT, capture_output=True, check=False)
    if archive.returncode:
        raise NoSuchProduct(f"{where} is neither a checkout of the collection nor a commit in this clone's history")
    with tempfile.TemporaryDirectory(prefix="noleak-product-") as folder:
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        yield Product(Path(folder))
