#!/usr/bin/env python3
"""Writes the report's types, in reports/cufault_report/documents/, from docs/schemas/.

Each schema in MODULES becomes a module, and each object with `properties` a class:

- The class is named after the object's `title`, or else after its key. A `$ref` beside
  `properties` names its base class.
- A schema's `required` binds the writer. The report refuses a record only if it lacks a member
  of `x-essential`, which defaults to the required members that cannot be null.
- Any other member that is absent reads as its `default`, or else as empty or None.
- A member with `x-unread` is left out, because the report has no use for it.
- An `enum` becomes the type of its values, because a later release may add values.
"""

import argparse
import json
import keyword
import sys
from functools import cache
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
SCHEMAS = ROOT / "docs/schemas"
PACKAGE = "cufault_report.documents"
MODULES = (
    "common",
    "run",
    "bench",
    "diff",
    "fleet",
    "sweep",
    "inject",
    "fence",
    "trace",
    "shake",
    "fuzz",
)
SCALARS = {"string": "str", "integer": "int", "number": "Number", "boolean": "bool", "null": "None"}

Schema = dict[str, Any]


def schema_file(module: str) -> str:
    return f"{'' if module == 'common' else 'cufault-'}{module}.schema.json"


@cache
def load(module: str) -> Schema:
    return dict(json.loads((SCHEMAS / schema_file(module)).read_bytes()))


class Module:
    """Translates one schema, listing each class after those that it uses."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.classes: dict[str, str] = {}
        self.imports: set[str] = set()
        self.default_constructible: set[str] = set()

    def source(self) -> str:
        schema = load(self.name)
        for key, definition in schema.get("$defs", {}).items():
            self.types_of(definition, key, self.name)
        if "properties" in schema:
            self.class_of(schema | {"title": self.name}, self.name, self.name)
        body = "\n\n".join(self.classes.values())
        origin = f"docs/schemas/{schema_file(self.name)}"
        lines = [f'"""Generated from {origin} by scripts/generate_types.py."""', ""]
        uses = {"Struct": "(Struct,", "field": "= field("}
        if names := [name for name, use in uses.items() if use in body]:
            lines += [f"from msgspec import {', '.join(names)}", ""]
        if self.imports:
            lines.append(f"from {PACKAGE} import {', '.join(sorted(self.imports))}")
        if "Number" in body:
            lines.append(f"from {PACKAGE}.number import Number")
        return "\n".join(lines).rstrip() + f"\n\n\n{body}"

    def types_of(self, schema: Schema, key: str, home: str) -> list[str]:
        """The alternatives of a union. `home` is the module whose schema holds this one."""
        if "properties" in schema:
            nullable = "null" in schema.get("type", ())
            return [self.class_of(schema, key, home), *["None"] * nullable]
        if "$ref" in schema:
            return self.types_of(*resolve(schema["$ref"], home))
        if choices := schema.get("anyOf") or schema.get("oneOf"):
            return [each for choice in choices for each in self.types_of(choice, key, home)]
        if "enum" in schema:
            return ["None" if each is None else type(each).__name__ for each in schema["enum"]]
        kinds = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
        return [SCALARS.get(kind) or self.container_of(kind, schema, key, home) for kind in kinds]

    def container_of(self, kind: str, schema: Schema, key: str, home: str) -> str:
        element = schema.get("items" if kind == "array" else "additionalProperties")
        inner = union(self.types_of(element, key, home)) if element else "object"
        return f"tuple[{inner}, ...]" if kind == "array" else f"dict[str, {inner}]"

    def class_of(self, schema: Schema, key: str, home: str) -> str:
        name = "".join(word[0].upper() + word[1:] for word in schema.get("title", key).split("_"))
        if home != self.name:
            self.imports.add(home)
            return f"{home}.{name}"
        base = self.types_of(*resolve(schema["$ref"], home))[0] if "$ref" in schema else "Struct"
        members = [
            self.member(key, member, schema)
            for key, member in schema["properties"].items()
            if "const" not in member and not member.get("x-unread")
        ]
        if base == "Struct" and not schema.get("x-essential", schema.get("required")):
            self.default_constructible.add(name)
        source = f"class {name}({base}, kw_only=True):\n" + "".join(members)
        if self.classes.setdefault(name, source) != source:
            sys.exit(f"{schema_file(home)} has two objects named {name}: give one a `title`")
        return name

    def member(self, key: str, schema: Schema, owner: Schema) -> str:
        types = self.types_of(schema, key, self.name)
        required: list[str] = [] if "None" in types else owner.get("required", [])
        essential: list[str] = owner.get("x-essential", required)
        options = {} if key in essential else self.default_of(schema, types)
        if options.get("default") == "None":
            types.append("None")
        if keyword.iskeyword(key):
            options["name"] = f'"{key}"'
            key += "_"
        arguments = ", ".join(f"{name}={value}" for name, value in options.items())
        value = options["default"] if list(options) == ["default"] else f"field({arguments})"
        return f"    {key}: {union(types)}{f' = {value}' if options else ''}\n"

    def default_of(self, schema: Schema, types: list[str]) -> dict[str, str]:
        if "default" in schema:
            return {"default": repr(schema["default"]).replace("'", '"')}
        if len(types) == 1 and types[0].startswith("tuple["):
            return {"default": "()"}
        if len(types) == 1 and types[0].startswith("dict["):
            return {"default_factory": "dict"}
        if len(types) == 1 and types[0] in self.default_constructible:
            return {"default_factory": types[0]}
        return {"default": "None"}


def resolve(reference: str, home: str) -> tuple[Schema, str, str]:
    """The schema that a `$ref` names, with its key and its module."""
    file, _, pointer = reference.partition("#/")
    module = file.removeprefix("cufault-").removesuffix(".schema.json") or home
    schema = load(module)
    for key in pointer.split("/"):
        schema = schema[key]
    return schema, key, module


def union(types: list[str]) -> str:
    return " | ".join(sorted(dict.fromkeys(types), key=lambda name: name == "None"))


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--check", action="store_true", help="change nothing; exit 1 if any module is stale"
    )
    check = parser.parse_args().check
    stale = False
    for name in MODULES:
        path = ROOT / "reports" / PACKAGE.replace(".", "/") / f"{name}.py"
        source = Module(name).source()
        if not check:
            path.write_text(source, encoding="utf-8")
        elif not path.exists() or path.read_text(encoding="utf-8") != source:
            stale = True
            print(
                f"{path.relative_to(ROOT)} is stale: run scripts/generate_types.py", file=sys.stderr
            )
    return 1 if stale else 0


if __name__ == "__main__":
    sys.exit(main())
