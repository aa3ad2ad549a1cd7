"""Hides the secrets that a record may hold if cufault 0.1.0 wrote it."""

import re
import shlex

_REDACTED = "<redacted>"
_MIN_SECRET = 4  # A shorter one would match too much other text.

# The last words of the names in harness/base/secret_patterns.cpp.
_CUDA_SETTING = re.compile(
    r"CUDA_(\w+_)?(ARCH|ARCHITECTURES|BLOCKING|BOOST|CONNECTIONS|COREDUMP|COUNT|DEVICES|DIR"
    r"|DIRECTORY|DISABLE|EXCEPTION|FILE|FLAGS|HOME|JIT|LIBRARIES|LIMIT|LIST|LOADING|MAXSIZE|MS"
    r"|ORDER|ALLOC|PARTITIONING|PATH|PERCENTAGE|PIPE|PRIORITY|PROGRESS|QUEUES|ROOT|VERSION)"
)
_NAME = r"(?:(?<![eb]os[-_])(?<!pad[-_])token|secret|passw(?:or)?d|(?:api|access)[-_]?key)"
_SECRET_IN_COMMAND = re.compile(
    rf"""(?:{_NAME}[=\ ]'?|authorization:\ (?:\w+\ )?|://[^\s/:]+:(?=[^\s/]+@))
        (?!-|"?\$|<redacted>|(?:bearer|basic|token|true|false)\b)((?<=')[^']+|[^\s'@]+)
      | \b((?:hf_|gh[pousr]_|sk-)[a-z0-9]{{16,}})""",
    re.IGNORECASE | re.VERBOSE,
)


def redact(record: object) -> object:
    if not isinstance(record, dict):
        return record
    command, options = record.get("command"), record.get("options")
    line = shlex.join(map(str, command)) if isinstance(command, list) else ""
    check = options.get("check") if isinstance(options, dict) else ""
    found = {match[1] or match[2] for match in _SECRET_IN_COMMAND.finditer(f"{line} {check}")}
    secrets = [secret for secret in found if len(secret) >= _MIN_SECRET]
    return _without(sorted(secrets, key=len, reverse=True), record, "")


def _without(secrets: list[str], value: object, name: str) -> object:
    if isinstance(value, list):
        return [_without(secrets, item, name) for item in value]
    if isinstance(value, dict):
        return {key: _without(secrets, member, key) for key, member in value.items()}
    if not isinstance(value, str):
        return value
    if name.startswith("CUDA_") and not _CUDA_SETTING.fullmatch(name):
        return _REDACTED
    if name in {"command", "check", "replay", "output", "errors", "reason"}:
        for secret in secrets:
            value = value.replace(secret, _REDACTED)
    return value
