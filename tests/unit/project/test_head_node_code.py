"""What Ansible ships to a head node, and how Slurm's files import each other."""

import ast
from graphlib import TopologicalSorter

import pytest

from support.running import ROOT

PLUGINS = ROOT / "plugins"
ABSOLUTE = "ansible_collections.noleak.cluster.plugins."


def imports_of(path):
    """As Ansible finds them: every import statement counts, also one in a function or under a condition."""
    names = []
    for statement in ast.walk(ast.parse(path.read_text())):
        if isinstance(statement, ast.Import):
            names += [(PLUGINS, alias.name) for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom):
            base, module = path.parents[statement.level - 1] if statement.level else PLUGINS, statement.module or ""
            names += [(base, name) for name in (module, *(f"{module}.{alias.name}" for alias in statement.names))]
    files = (base / f"{name.removeprefix(ABSOLUTE).strip('.').replace('.', '/')}.py" for base, name in names)
    return {file for file in files if file.is_file()}


def shipped_with(module):
    shipped, waiting = set(), {PLUGINS / f"modules/{module}.py"}
    while waiting:
        shipped |= waiting
        waiting = {file for path in waiting for file in imports_of(path)} - shipped
    return {str(path.relative_to(PLUGINS)) for path in shipped}


def kubernetes_code(module):
    return {path for path in shipped_with(module) if "kube" in path}


@pytest.mark.parametrize("module", ["slurm_node_reset", "slurm_dispatch"])
def test_a_slurm_module_ships_no_kubernetes_code(module):
    assert "module_utils/_slurm/client/commands.py" in shipped_with(module) and not kubernetes_code(module)


def test_the_walk_sees_imports_in_functions():
    assert "module_utils/_kube/rules/catalog.py" in kubernetes_code("orphan_sweep")


def test_slurms_files_have_no_import_cycle():
    files = [
        file for name in ("_slurm", "_owners", "_clouds") for file in (PLUGINS / "module_utils" / name).rglob("*.py")
    ]
    assert set(files) <= set(TopologicalSorter({file: imports_of(file) for file in files}).static_order())
