"""Ansible ships a module as a zip of source files, and Python compiles each twice: first only to learn its name."""

from __future__ import annotations

import os
import sys
from zipimport import zipimporter


class _Importer(zipimporter):
    def get_filename(self, fullname: str) -> str:
        if self.is_package(fullname):
            return super().get_filename(fullname)
        return os.path.join(self.archive, self.prefix, f"{fullname.rpartition('.')[2]}.py")


def compile_only_once() -> None:
    """For all that is imported from now on."""
    sys.path_hooks[:] = [_Importer if hook is zipimporter else hook for hook in sys.path_hooks]
    sys.path_importer_cache.update(
        {path: _Importer(path) for path, finder in sys.path_importer_cache.items() if isinstance(finder, zipimporter)}
    )
