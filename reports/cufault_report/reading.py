"""Turns a file into a typed document whose text is printable, or raises CommandError."""

import json
import reprlib
from pathlib import Path

import msgspec

from cufault_report.documents import DOCUMENT_TYPES, NEWEST_VERSION, Document
from cufault_report.errors import CommandError
from cufault_report.redaction import redact
from cufault_report.text import printable

# The limits of cufault's own reader.
_MAX_MEBIBYTES = 256
_MAX_DEPTH = 64

_HEAD_BYTES = 256  # cufault writes a record's format first.
_LARGE_TRACE_ADVICE = (
    ": trace a shorter job, or report the JSON of cufault diff or cufault fleet, "
    "which read a trace of any length"
)


def read_document(path: Path) -> Document:
    content = _parse(path, _without_operations(_read_bytes(path)))
    document_type = _type_of(path, content)
    try:
        document: Document = msgspec.convert(redact(content), document_type)
    except msgspec.ValidationError as error:
        raise CommandError(path, f"is not a valid record: {error}") from error
    return document


def _read_bytes(path: Path) -> bytes:
    max_bytes = _MAX_MEBIBYTES << 20
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)  # A pipe has no size to ask for.
    except OSError as error:
        raise CommandError(path, f"cannot be read: {error.strerror}") from error
    if len(data) > max_bytes:
        advice = _LARGE_TRACE_ADVICE if b'"cufault-trace"' in data[:_HEAD_BYTES] else ""
        raise CommandError(path, f"is larger than {_MAX_MEBIBYTES} MiB{advice}")
    if not data or data.isspace():
        raise CommandError(path, "is empty")
    return data


def _without_operations(data: bytes) -> bytes:
    """A trace has millions, and the page shows none. This checks their syntax but builds none."""
    try:
        members = msgspec.json.decode(data, type=dict[str, msgspec.Raw])
    except (ValueError, RecursionError, msgspec.DecodeError):
        return data  # The full parser takes more encodings, and says what is wrong.
    return data if members.pop("operations", None) is None else msgspec.json.encode(members)


def _parse(path: Path, data: bytes) -> object:
    try:
        return _with_printable_text(json.loads(data), _MAX_DEPTH)
    except RecursionError as error:
        raise CommandError(path, f"is nested more than {_MAX_DEPTH} deep") from error
    except ValueError as error:
        raise CommandError(path, f"is truncated, or is not JSON: {error}") from error


def _with_printable_text(value: object, depth_left: int) -> object:
    if isinstance(value, str):
        return printable(value)
    if not isinstance(value, list | dict):
        return value
    if depth_left == 0:
        raise RecursionError  # As the parser does at its own, deeper, limit.
    if isinstance(value, list):
        return [_with_printable_text(item, depth_left - 1) for item in value]
    return {
        printable(name): _with_printable_text(member, depth_left - 1)
        for name, member in value.items()
    }


def _type_of(path: Path, content: object) -> type[Document]:
    if not isinstance(content, dict) or "format" not in content:
        raise CommandError(path, "is not a cufault record: it has no `format`")
    name, version = content["format"], content.get("version")
    known = ", ".join(DOCUMENT_TYPES)
    if not isinstance(name, str) or name not in DOCUMENT_TYPES:
        raise CommandError(path, f"has the format {reprlib.repr(name)}, which is none of {known}")
    if type(version) is not int or version < 1:
        raise CommandError(path, "is not a valid record: `version` must be a whole number from 1")
    if version > NEWEST_VERSION:
        raise CommandError(
            path,
            f"is {name} version {version}, which is newer than version {NEWEST_VERSION}: "
            "upgrade cufault",
        )
    return DOCUMENT_TYPES[name]
