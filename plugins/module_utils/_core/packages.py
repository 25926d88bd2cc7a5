"""Third-party packages, loaded on first use: the same modules also run on head nodes that have none."""

from __future__ import annotations

import importlib.util
import sys
from typing import Any

from ansible.module_utils.basic import missing_required_lib

from .errors import InputError

_PIP_NAMES = {"yaml": "PyYAML", "socks": "PySocks", "botocore": "boto3"}


def require(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise _missing((error.name or module).partition(".")[0]) from None


def require_installed(package: str) -> None:
    """For a package that is slow to import, and that a run may or may not come to need."""
    if importlib.util.find_spec(package) is None:
        raise _missing(package)


def _missing(module: str) -> InputError:
    package = _PIP_NAMES.get(module, module)
    return InputError(f"{missing_required_lib(package)}. To install it, run: {sys.executable} -m pip install {package}")
