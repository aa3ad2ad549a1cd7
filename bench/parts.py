"""The command line of a script that measures in parts, each result with a target."""

import argparse
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from record_file import record_file

Result = dict[str, Any]
Parts = dict[str, list[Result]]
Setup = TypeVar("Setup")


def parser_for(
    description: str | None, format_name: str, parts: Iterable[str]
) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--cufault", default="build/bin/cufault")
    parser.add_argument(
        "--only", choices=list(parts), action="append", help="measure just this part"
    )
    parser.add_argument(
        "--json", type=record_file(format_name), required=True, help="where to write the record"
    )
    return parser


def measure_parts(
    parts: Mapping[str, Callable[[Setup], list[Result]]], only: list[str] | None, setup: Setup
) -> Parts:
    """Prints each part's results as it ends."""
    measured = {}
    for name in only or parts:
        measured[name] = parts[name](setup)
        for result in measured[name]:
            figures = (value for key, value in result.items() if key != "met" and value)
            print("met   " if result["met"] else "MISSED", *figures, flush=True)
    return measured


def exit_code_of(measured: Parts) -> int:
    return int(not all(result["met"] for results in measured.values() for result in results))
