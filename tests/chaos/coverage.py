"""The rules and actions that the product has, and those that a run has shown."""

import ast
import re
from functools import cache

from support.running import ROOT

# Some names are in both systems, and each must fire in both.
_FOLDERS = {"kubernetes": "_kube", "slurm": "_slurm"}


def _sources(system):
    return [path.read_text() for path in (ROOT / "plugins/module_utils" / _FOLDERS[system]).rglob("*.py")]


@cache
def all_rules():
    """From the source, since some rules are made only when a task runs."""
    pattern = r"(?<!class )\bRule\(\s*\w+\.(\w+)"
    return frozenset((system, name) for system in _FOLDERS for name in re.findall(pattern, "".join(_sources(system))))


@cache
def all_actions():
    return frozenset((system, name) for system in _FOLDERS for name in _action_names(_sources(system)))


def _action_names(sources):
    trees = [ast.parse(source) for source in sources if '    name = "' in source]
    classes = [node for tree in trees for node in tree.body if isinstance(node, ast.ClassDef)]
    bases = ["Action"]
    for base in bases:
        for each in (each for each in classes if base in map(ast.unparse, each.bases)):
            bases += [] if each.name in bases else [each.name]
            assignments = (line for line in each.body if isinstance(line, ast.Assign))
            yield from (line.value.value for line in assignments if ast.unparse(line.targets[0]) == "name")


def missing(trials):
    """The rules that made no finding, and the actions that no run saw through."""
    return all_rules() - _union(trials, "rules"), all_actions() - _union(trials, "actions")


def coverage_lines(trials):
    for what, known in (("rules", all_rules()), ("actions", all_actions())):
        for system in _FOLDERS:
            runs = {name: sum((its, name) in getattr(t, what) for t in trials) for its, name in known if its == system}
            fired = [f"{name} {count}" for name, count in sorted(runs.items()) if count]
            title = f"{system.capitalize()} {what}"
            yield f"{title} that fired, {len(fired)} of {len(runs)}, with their runs: {', '.join(fired) or 'none'}"
            yield f"{title} that did not: {', '.join(sorted(name for name in runs if not runs[name])) or 'none'}"


def _union(trials, what):
    return set().union(*(getattr(trial, what) for trial in trials))
