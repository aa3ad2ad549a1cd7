import json
from functools import cache

import jsonschema
from programs import SOURCE
from referencing import Registry, Resource


def load(path):
    text = path.read_text().replace('"$ref": "#', f'"$ref": "{path.name}#')
    return json.loads(text)


SCHEMAS = {path.name: load(path) for path in SOURCE.glob("docs/schemas/*.json")}


def with_base(schema):
    """An object that extends another through `$ref`, with the members of both."""
    if "$ref" not in schema or "properties" not in schema:
        return schema
    file, _, name = schema["$ref"].partition("#/$defs/")
    base = with_base(SCHEMAS[file]["$defs"][name])
    merged = base | schema
    del merged["$ref"]
    merged["properties"] = base["properties"] | schema["properties"]
    merged["required"] = list(dict.fromkeys(base["required"] + schema.get("required", [])))
    return merged


def closed(schema):
    """The schema with no room for members that it does not describe."""
    if not isinstance(schema, dict):
        return schema
    copy = {key: closed(value) for key, value in with_base(schema).items()}
    return copy | {"additionalProperties": False} if "required" in copy else copy


@cache
def validator(format_name):
    registry = Registry().with_resources(
        (name, Resource.from_contents(closed(schema))) for name, schema in SCHEMAS.items()
    )
    schema = registry.contents(f"{format_name}.schema.json")
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema, registry=registry.crawl())


def validate(document):
    """Readers must accept unknown members, but all that cufault writes must be in its schema."""
    validator(document["format"]).validate(document)
