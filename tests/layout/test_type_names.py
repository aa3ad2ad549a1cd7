"""No two types share a name. The linker would mix their inline functions without a word."""

import re
from collections import defaultdict

from programs import SOURCE


def shared_types(text):
    """The full names of the types that are defined outside any class or unnamed namespace."""
    namespaces = []
    for line in text.splitlines():
        if opened := re.fullmatch(r"namespace ?([\w:]*) \{", line):
            namespaces.append(opened[1])
        elif line.startswith("}  // namespace"):
            namespaces.pop()
        elif (defined := re.match(r"(?:struct|(?:enum )?class) (\w+) ", line)) and all(namespaces):
            yield "::".join([*namespaces, defined[1]])


def test_only_definitions_that_other_files_can_clash_with_count():
    lines = ["namespace a {", "struct B {", "class C;", "namespace {", "struct D {"]
    lines += ["}  // namespace", "enum class E : int {"]
    assert list(shared_types("\n".join(lines))) == ["a::B", "a::E"]


def test_each_type_is_defined_in_one_file():
    files = defaultdict(list)
    for top in ("kernels", "harness", "faults"):
        for path in (SOURCE / top).rglob("*"):
            if path.suffix in {".cpp", ".cu", ".cuh", ".hpp"}:
                for name in set(shared_types(path.read_text())):
                    files[name].append(path.name)
    assert "cufault::Trial" in files
    assert {name: paths for name, paths in files.items() if len(paths) > 1} == {}
