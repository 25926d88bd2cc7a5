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
        "slurm_dispatch_wrapper_path": {"type": "raw", "description": "Where to install noleak-sbatch."}
    },
    "gang_teardown": {
        "gang_teardown_wrapper_namespaces": {
            "type": "raw",
            "description": "The namespaces in which to install the wrapper, with M(noleak.cluster.gang_wrapper).",
        }
    },
}


def role_spec(role, documentation):
    # Types stay raw and defaults stay with the module, which checks both and words the errors.
    options = {
        f"{role}_{name}": {"type": "raw", "description": _first_paragraph(option["description"])}
        for name, option in documentation["options"].items()
    }
    main = {
        "short_description": documentation["short_description"],
        "description": f"Each variable sets the option of the same name in M(noleak.cluster.{role}).",
        "options": {**options, **OWN_VARIABLES.get(role, {})},
    }
    return {"argument_specs": {"main": main}}


def _first_paragraph(description):
    return re.sub(r"\b(O|RV)\(", "C(", description if isinstance(description, str) else description[0])


def main():
    for role in ROLES:
        name = f"noleak.cluster.{role}"
        documentation = json.loads(subprocess.check_output([BIN / "ansible-doc", "--json", name], cwd=ROOT))[name][
            "doc"
        ]
        text = yaml.safe_dump(role_spec(role, documentation), sort_keys=False, width=100)
        (ROOT / "roles" / role / "meta/argument_specs.yml").write_text(f"---\n# Written by `make generated`.\n{text}")


if __name__ == "__main__":
    main()
