"""Includes point one way: the way that the table in docs/internals/architecture.md says."""

import graphlib
import re
from pathlib import Path

import pytest
from programs import SOURCE

SUFFIXES = {".cpp", ".cu", ".cuh", ".hpp"}
LIBRARIES = re.compile(r"(CLI|fmt|nlohmann|re2|prometheus|benchmark|gtest)/|pugixml")
RUNTIME = re.compile(r"cuda_runtime")


def documented_uses():
    page = (SOURCE / "docs/internals/architecture.md").read_text()
    rows = dict(re.findall(r"(?m)^\| `([\w/]+)` \|.*\|(.*)\|$", page))
    short = {folder.split("/")[-1]: folder for folder in rows if "/" in folder}
    names = short | {folder: folder for folder in rows if "/" in folder}
    return {
        folder: {names[word] for word in re.findall(r"[\w/]+", uses) if word in names}
        for folder, uses in rows.items()
    }


USES = documented_uses()
FILES = [
    path.relative_to(SOURCE)
    for top in ("kernels", "harness", "faults", "bench")
    for path in (SOURCE / top).rglob("*")
    if path.suffix in SUFFIXES
]
PUBLIC = {str(path).split("/include/")[1]: path for path in FILES if "include" in path.parts}


def folder_of(path):
    (folder,) = (each for each in USES if path.is_relative_to(each))
    return folder


def reach(folder):
    return {folder}.union(*map(reach, USES[folder]))


def named_in(path):
    return re.findall(r'(?m)^\s*#\s*include\s*([<"])([^>"]+)', (SOURCE / path).read_text())


def own_includes(path):
    found = set()
    for bracket, name in named_in(path):
        beside = (SOURCE / path.parent / name).resolve()
        if bracket == '"' and beside.exists():
            found.add(beside.relative_to(SOURCE))
        elif name.startswith("cufault/"):
            found.add(PUBLIC[name])
    return found


INCLUDES = {path: own_includes(path) for path in FILES}


def including(pattern):
    return {path for path in FILES if any(pattern.match(name) for _, name in named_in(path))}


def test_the_table_has_no_cycle_and_no_folder_that_is_gone():
    graphlib.TopologicalSorter(USES).prepare()
    assert [folder for folder in USES if not (SOURCE / folder).is_dir()] == []
    assert reach("harness/cli") > {"harness/machine", "harness/model"}


@pytest.mark.parametrize("folder", sorted({folder_of(path) for path in FILES}))
def test_a_folder_includes_only_the_public_headers_of_what_it_uses(folder):
    allowed = reach(folder)
    crossings = [
        (path, header)
        for path in FILES
        if folder_of(path) == folder
        for header in INCLUDES[path]
        if folder_of(header) != folder
    ]
    assert [each for each in crossings if folder_of(each[1]) not in allowed] == []
    assert [each for each in crossings if "include" not in each[1].parts] == []


def test_no_headers_include_each_other():
    assert len(list(graphlib.TopologicalSorter(INCLUDES).static_order())) == len(FILES)


def test_no_subfolders_include_each_other():
    uses = {}
    for path in FILES:
        private = {header.parent for header in INCLUDES[path] if "include" not in header.parts}
        # A folder's own files are both the base and the top of its subfolders.
        if str(path.parent) not in USES:
            uses.setdefault(path.parent, set()).update(private - {path.parent})
    assert Path("faults/support") in graphlib.TopologicalSorter(uses).static_order()


def test_a_users_suite_and_the_shim_need_no_library():
    plain = reach("harness/suite") | reach("harness/intercept/shim") | {"faults", "kernels/ops"}
    assert {path.name for path in including(LIBRARIES) if folder_of(path) in plain} == {"gtest.hpp"}
    assert [path for path in including(LIBRARIES) if "shim" in path.parts] == []


def test_the_program_does_not_include_the_cuda_runtime():
    assert {folder_of(path) for path in including(RUNTIME)} & reach("harness/cli") == set()
    assert not reach("harness/cli") & {"kernels/core", "kernels/ops"}
