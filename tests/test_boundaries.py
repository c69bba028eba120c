"""What import-linter can't see: who reads what."""

import ast
from pathlib import Path

import binperc as bp

PACKAGE = Path(bp.__file__).parent
SOURCES = {file.relative_to(PACKAGE): ast.parse(file.read_text("utf-8")) for file in PACKAGE.rglob("*.py")}
RAW_EDGES = {"edges", "starts_inside", "widths", "unrolled", "nearby_edges", "reduced"}
OF_NAMED_TUPLES = {"_replace", "_asdict", "_fields", "_field_defaults"}


def nodes(kind, keep=lambda file: True):
    return [(file, n) for file, tree in SOURCES.items() if keep(file) for n in ast.walk(tree) if isinstance(n, kind)]


def is_private(name):
    return name.startswith("_") and not name.startswith("__") and name not in OF_NAMED_TUPLES


def test_only_the_model_reads_edges():
    outside = nodes(ast.Attribute, lambda file: file.parts[0] != "model")
    assert [(str(file), node.lineno) for file, node in outside if node.attr in RAW_EDGES] == []


def test_no_private_name_is_imported():
    imports = nodes(ast.ImportFrom)
    assert [(str(file), name.name) for file, node in imports for name in node.names if is_private(name.name)] == []


def test_a_private_attribute_is_used_only_in_the_folder_that_defines_it():
    defined = {(file.parent, node.name) for file, node in nodes(ast.FunctionDef)}
    defined |= {(file.parent, node.id) for file, node in nodes(ast.Name) if isinstance(node.ctx, ast.Store)}
    defined |= {(file.parent, node.attr) for file, node in nodes(ast.Attribute) if ast.unparse(node.value) == "self"}
    used = [(file, node) for file, node in nodes(ast.Attribute) if is_private(node.attr)]
    ours = [(file, node) for file, node in used if ast.unparse(node.value) != "os"]
    assert [(str(file), node.attr) for file, node in ours if (file.parent, node.attr) not in defined] == []
