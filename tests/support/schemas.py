import json

import jsonschema
from programs import SOURCE


def closed(schema):
    """The schema with no room for members that it does not describe."""
    if not isinstance(schema, dict):
        return schema
    copy = {key: closed(value) for key, value in schema.items()}
    return copy | {"additionalProperties": False} if "required" in schema else copy


def validate(document):
    """Readers must accept unknown members, but all that cufault writes must be in its schema."""
    schema = json.loads((SOURCE / f"docs/schemas/{document['format']}.schema.json").read_text())
    jsonschema.validate(document, closed(schema))
