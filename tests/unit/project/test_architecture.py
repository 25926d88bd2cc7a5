import ast
import re

from support.running import ROOT

PLUGINS = ROOT / "plugins"


def test_the_architecture_page_lists_every_folder_and_no_other():
    listed = re.findall(r"^\| `([\w/]+)/` \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)

    assert set(listed) == {str(path.parent.relative_to(PLUGINS)) for path in PLUGINS.rglob("*.py")}


def test_the_kubernetes_model_imports_nothing_else_of_kubernetes():
    trees = (ast.parse(path.read_text()) for path in (PLUGINS / "module_utils/_kube/model").glob("*.py"))
    imports = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]

    assert imports
    assert [node.module for node in imports if node.level == 2 or "_net" in (node.module or "")] == []
