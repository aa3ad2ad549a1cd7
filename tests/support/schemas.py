import json

import jsonschema
from programs import SOURCE
from referencing import Registry, Resource


def closed(schema):
    """The schema with no room for members that it does not describe."""
    if not isinstance(schema, dict):
        return schema
    copy = {key: closed(value) for key, value in schema.items()}
    return copy | {"additionalProperties": False} if "required" in schema else copy


def validate(document):
    """Readers must accept unknown members, but all that cufault writes must be in its schema."""
    registry = Registry().with_resources(
        (path.name, Resource.from_contents(closed(json.loads(path.read_text()))))
        for path in SOURCE.glob("docs/schemas/*.json")
    )
    schema = registry.contents(f"{document['format']}.schema.json")
    jsonschema.validate(document, schema, registry=registry)
