"""Third-party packages, loaded on first use: the same modules also run on head nodes that have none."""

from __future__ import annotations

import importlib
import sys
from typing import Any

from ansible.module_utils.basic import missing_required_lib

from .errors import InputError

_PIP_NAMES = {"yaml": "PyYAML", "socks": "PySocks", "botocore": "boto3"}


def require(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        missing = (error.name or module).partition(".")[0]
        package = _PIP_NAMES.get(missing, missing)
        raise InputError(
            f"{missing_required_lib(package)}. To install it, run: {sys.executable} -m pip install {package}"
        ) from None
