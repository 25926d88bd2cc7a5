"""Writes each role's argument specs from its module's documentation: `make generated`."""

import json
import re
import subprocess

import yaml

from support.running import BIN, ROOT

ROLES = sorted(path.name for path in (ROOT / "roles").iterdir())
# Variables that a role has beyond its module's options.
OWN_VARIABLES = {
    "slurm_dispatch": {
        "wrapper_path": {
            "type": "path",
            "description": "Where to install noleak-sbatch.",
            "default": "/usr/local/bin/noleak-sbatch",
        }
    },
    "gang_teardown": {
        "wrapper_namespaces": {
            "type": "list",
            "description": "The namespaces in which to install the wrapper, with M(noleak.cluster.gang_wrapper).",
        }
    },
}
# Ansible checks a role's variables before the role starts. Any other type would refuse something that works:
# - ansible-core 2.16 refuses a `!vault` value as a list, a dictionary, a number or a boolean. The module takes it.
# - A value that fails the check takes its host out of the playbook, so the rest of the cleanup would not run there.
#   For the same reason a spec has no `choices` and no `required`. The module checks all of these.
CHECKED_TYPES = ("str", "path")
_TYPE_NAMES = {"list": "a list", "dict": "a dictionary", "int": "a whole number", "float": "a number"}
_TYPE_NAMES["bool"] = "V(true) or V(false)"


def role_spec(role, documentation):
    options = {**documentation["options"], **OWN_VARIABLES.get(role, {})}
    main = {
        "short_description": documentation["short_description"],
        "description": f"Each variable sets the option of the same name in M(noleak.cluster.{role}).",
        "options": {f"{role}_{name}": _variable(option) for name, option in options.items()},
    }
    return {"argument_specs": {"main": main}}


def _variable(option):
    given = option["description"]
    paragraphs = [re.sub(r"\b(O|RV)\(", "C(", text) for text in ([given] if isinstance(given, str) else given)]
    if option["type"] in _TYPE_NAMES:
        paragraphs.append(f"The value is {_TYPE_NAMES[option['type']]}.")
    if "choices" in option:
        paragraphs.append(f"The choices are {', '.join(f'V({choice})' for choice in option['choices'])}.")
    # In words only: a role's own default would win over the shared noleak_ variable.
    if option.get("default") not in (None, [], {}):
        paragraphs.append(f"The default is C({json.dumps(option['default']).replace(chr(34), '')}).")
    return {"type": option["type"] if option["type"] in CHECKED_TYPES else "raw", "description": paragraphs}


def main():
    names = [f"noleak.cluster.{role}" for role in ROLES]
    modules = json.loads(subprocess.check_output([BIN / "ansible-doc", "--json", *names], cwd=ROOT, input=b""))
    for role, name in zip(ROLES, names, strict=True):
        text = yaml.dump(role_spec(role, modules[name]["doc"]), Dumper=_IndentedDumper, sort_keys=False, width=100)
        (ROOT / "roles" / role / "meta/argument_specs.yml").write_text(f"---\n# Written by `make generated`.\n{text}")


class _IndentedDumper(yaml.SafeDumper):
    """ansible-lint wants the items of a list indented."""

    def increase_indent(self, flow=False, indentless=False):
        return super().increase_indent(flow, indentless=False)


if __name__ == "__main__":
    main()
