import ast
import re

from support import ROOT

SOURCE = ROOT / "src/photic"


def test_imports_point_down_the_table_of_layers():
    page = (ROOT / "docs/architecture.md").read_text("utf-8")
    cells = re.findall(r"^\| (`.*?) \|", page, re.M)
    depth = {name: row for row, cell in enumerate(cells) for name in re.findall(r"`(\w+)", cell)}
    upward = []
    for path in SOURCE.rglob("*.py"):
        layer = path.relative_to(SOURCE).parts[0].removesuffix(".py")
        if layer.startswith("__"):
            continue
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            ours = isinstance(node, ast.ImportFrom) and node.module.startswith("photic.")
            if ours and depth[node.module.split(".")[1]] < depth[layer]:
                upward.append(f"{path.relative_to(SOURCE)} imports {node.module}")
    assert not upward
