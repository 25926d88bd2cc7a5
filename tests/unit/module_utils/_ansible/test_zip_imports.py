import importlib
import sys
import zipfile
import zipimport

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._ansible.zip_imports import compile_only_once


@pytest.mark.parametrize("is_in_use", [False, True])
def test_a_zipped_file_is_compiled_once_and_keeps_its_name(tmp_path, monkeypatch, is_in_use):
    archive = tmp_path / "payload.zip"
    with zipfile.ZipFile(archive, "w") as files:
        for name in ("__init__", "first", "second"):
            files.writestr(f"zipped/{name}.py", f"NAME = {name!r}")
    monkeypatch.syspath_prepend(archive)
    monkeypatch.setattr(sys, "path_hooks", list(sys.path_hooks))
    compiled, compile_source = [], zipimport._compile_source
    monkeypatch.setattr(
        zipimport, "_compile_source", lambda *given: compiled.append(given[0]) or compile_source(*given)
    )
    try:
        if is_in_use:
            importlib.import_module("zipped.first")
        compile_only_once()
        second = importlib.import_module("zipped.second")
    finally:
        for name in ("zipped", "zipped.first", "zipped.second"):
            sys.modules.pop(name, None)
    assert (second.NAME, second.__file__) == ("second", f"{archive}/zipped/second.py")
    assert compiled.count(second.__file__) == 1
