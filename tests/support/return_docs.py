"""Copies return_docs.yml into the modules: `make generated`. In ansible-core 2.16 no fragment can hold RETURN."""

import re
from pathlib import Path

import yaml

from support.running import ROOT

MODULES = sorted((ROOT / "plugins/modules").glob("*.py"))
GROUPS = yaml.safe_load(Path(__file__).with_suffix(".yml").read_text())
_SHARED = re.compile(r'^(# The rest is written by `make generated`, from the groups: ([^\n]*)\n).*?^"""', re.M | re.S)


def with_shared_returns(source):
    def filled(match):
        return match[1] + "".join(GROUPS[name] for name in match[2].split(", ")) + '"""'

    return _SHARED.sub(filled, source)


if __name__ == "__main__":
    for module in MODULES:
        module.write_text(with_shared_returns(module.read_text()))
