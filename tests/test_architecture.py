"""Imports go the way that docs/architecture.md gives, and match the dependencies in pyproject.toml."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

from locations import ROOT

PACKAGE = ROOT / "src" / "seqsift"
BROUGHT_BY_THE_USER = {"pandas", "spacy"}  # for `to_pandas` and `--spacy`


def imports(file):
    """Each imported name, as the list of its dotted parts."""
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            start = node.module.split(".") if isinstance(node, ast.ImportFrom) else []
            yield from (start + alias.name.split(".") for alias in node.names)


def test_a_folder_imports_only_from_those_listed_before_it():
    layout = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8").split("\n## ")[1]
    folders = re.findall(r"`(\w+)/`", "".join(re.findall(r"^\|[^|]*", layout, re.MULTILINE)))
    assert sorted(folders) == sorted(file.parent.name for file in PACKAGE.glob("*/__init__.py"))
    helpers = [file.stem for file in PACKAGE.glob("[!_]*.py")]
    backwards = [
        f"{file.relative_to(PACKAGE)} imports {'.'.join(name)}"
        for place, folder in enumerate(folders, 1)
        for file in (PACKAGE / folder).rglob("*.py")
        for name in imports(file)
        if name[0] == "seqsift" and not set(name[1:2]) & {*helpers, *folders[:place]}
    ]
    assert not backwards


def test_what_is_imported_is_what_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    declared = {re.match(r"[\w-]+", requirement)[0] for group in groups for requirement in group}
    modules = {name[0] for file in PACKAGE.rglob("*.py") for name in imports(file)}
    foreign, homes = modules - {"seqsift", *sys.stdlib_module_names, *BROUGHT_BY_THE_USER}, packages_distributions()
    assert {homes.get(module, [module])[0].lower() for module in foreign} == declared
