"""Describes the public interface of a checkout, and compares two such descriptions."""

import importlib
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import yaml

from support.running import BIN, playbook_env

PLUGINS = "ansible_collections.noleak.cluster.plugins"


def describe(root):
    """In a process of its own, so that it imports the code of that checkout."""
    path = os.pathsep.join([str(root / "collections"), str(Path(__file__).parents[1])])
    env = {**playbook_env(os.environ), "PYTHONPATH": path}
    return json.loads(
        subprocess.check_output([sys.executable, "-m", "releases.interface"], cwd=root, env=env, input=b"")
    )


def key_paths(value, prefix=""):
    """Every key of a result or a report, as in summary.leaks. The keys of a list's items count as the list's."""
    if isinstance(value, list):
        return {path for item in value for path in key_paths(item, prefix)}
    if not isinstance(value, dict):
        return set()
    if prefix.endswith("_by_namespace."):
        return set()
    # A name with a slash is a resource, such as nvidia.com/gpu.
    keys = [key for key in value if "/" not in key]
    return {path for key in keys for path in (prefix + key, *key_paths(value[key], f"{prefix}{key}."))}


def option_breaks(released, current):
    """A sentence for each change that can break a task which was written for the `released` options."""
    for name, old in released.items():
        new = current.get(name)
        if new is None:
            yield f"{name} is gone"
            continue
        if new["type"] != "raw" and (new["type"], new.get("elements")) != (old["type"], old.get("elements")):
            yield f"{name} has another type"
        if new.get("default") != old.get("default"):
            yield f"{name} has another default"
        if not set(old.get("aliases", ())) <= set(new.get("aliases", ())):
            yield f"{name} has lost an alias"
        if "choices" in new and not ("choices" in old and set(old["choices"]) <= set(new["choices"])):
            yield f"{name} has lost a choice"
    parents = {name.rpartition(".")[0] for name in released}
    for name, new in current.items():
        if new.get("required") and name.rpartition(".")[0] in parents and not released.get(name, {}).get("required"):
            yield f"{name} is now required"


def _public(root, *patterns):
    return sorted(path for pattern in patterns for path in root.glob(pattern) if not path.name.startswith("_"))


def _words(pattern, paths):
    return sorted({word for path in paths for word in re.findall(pattern, path.read_text())})


def _options(options, prefix):
    for name, option in options.items():
        facts = ("type", "elements", "default", "choices", "aliases", "required")
        yield f"{prefix}.{name}", {fact: option[fact] for fact in facts if fact in option}
        yield from _options(option.get("suboptions", {}), f"{prefix}.{name}")


def _results(results, prefix):
    for name, result in (results or {}).items():
        yield f"{prefix}.{name}"
        yield from _results(result.get("contains"), f"{prefix}.{name}")


def _rules(root):
    for path in root.glob("plugins/module_utils/**/catalog.py"):
        catalog = importlib.import_module(".".join([PLUGINS, *path.relative_to(root).with_suffix("").parts[1:]]))
        for table in vars(catalog).values():
            for rules in table.values() if isinstance(table, dict) else [table]:
                yield from (rule for rule in rules if hasattr(rule, "reapable")) if isinstance(rules, tuple) else ()


def _options_set_by(variable, role):
    """The options of `role` that the variable sets; None if the role refuses it as a misspelling."""
    variables = importlib.import_module(f"{PLUGINS}.plugin_utils._variables")
    try:
        return list(variables.option_variables(role, {variable: "value"}))
    except variables.InputError:
        return None


def _describe(root):
    modules = [path.stem for path in _public(root, "plugins/modules/*.py")]
    output = subprocess.check_output([BIN / "ansible-doc", "--json", *(f"noleak.cluster.{name}" for name in modules)])
    documentation = {name.rpartition(".")[2]: entry for name, entry in json.loads(output).items()}
    roles = [path.name for path in _public(root, "roles/*")]
    playbooks = [*root.glob("playbooks/*.yml"), root / "awx.yml", root / "cleanup.yml"]
    tasks, scripts = list(root.glob("roles/*/tasks/*.yml")), _public(root, "roles/*/files/*")
    source = list(root.glob("plugins/**/*.py"))
    code = [path for path in source if path.parent.name not in ("modules", "doc_fragments")]
    rules = list(_rules(root))
    groups = yaml.safe_load((root / "meta/runtime.yml").read_text())["action_groups"]
    role_variables = [
        f"{role}: {variable} sets {option}"
        for role in roles
        for name in documentation[role]["doc"]["options"]
        for variable in (f"{role}_{name}", f"noleak_{name}")
        for option in _options_set_by(variable, role) or ()
    ]
    # Those that set a role's option are among `role_variables`.
    named = [
        variable
        for variable in _words(r"\bnoleak_\w+", [*playbooks, *tasks, *code])
        if all(_options_set_by(variable, role) == [] for role in roles)
    ]
    names = {
        "modules": modules,
        "results": [path for name in modules for path in _results(documentation[name]["return"], name)],
        "action_groups": [f"{group}: {name}" for group, members in groups.items() for name in members],
        "role_variables": role_variables,
        "declared_role_variables": [
            variable
            for path in root.glob("roles/*/meta/argument_specs.yml")
            for variable in yaml.safe_load(path.read_text())["argument_specs"]["main"]["options"]
        ],
        "role_defaults": [
            f"{variable}: {value}"
            for path in root.glob("roles/*/defaults/main.yml")
            for variable, value in (yaml.safe_load(path.read_text()) or {}).items()
        ],
        "registered_results": _words(r"register: ([a-z]\w+)", tasks),
        "role_files": [str(path.relative_to(root)) for path in _public(root, "roles/*/tasks/*.yml") + scripts],
        "playbooks": [str(path.relative_to(root)) for path in playbooks if not path.name.startswith("_")],
        "playbook_variables": [*named, *_words(r"\bsurvey_\w+", [root / "awx.yml"])],
        "inventory_groups": _words(r"\bgroups\.(\w+)", playbooks),
        "script_variables": [f"{path.name}: {word}" for path in scripts for word in _words(r"\bNOLEAK_\w+", [path])],
        "rules": [rule.name for rule in rules],
        "reapable_rules": [rule.name for rule in rules if rule.reapable],
        "marks": _words(r"noleak\.cluster/[a-z-]+|noleak-(?:keep|owner|attempt)\b", code),
    }
    options = dict(pair for name in modules for pair in _options(documentation[name]["doc"]["options"], name))
    return {"options": options, "names": {kind: sorted(set(found)) for kind, found in names.items()}}


if __name__ == "__main__":
    print(json.dumps(_describe(Path.cwd())))
