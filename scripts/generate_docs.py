#!/usr/bin/env python3
"""Rewrites the tables in docs/ that come from `cufault list --json` and from the baselines.

Each lies between <!-- generated: NAME --> and <!-- end -->. Build first.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
ALL_DETECTORS = ROOT / "reports/baselines/run-h100-driver580-cuda13.0-all-detectors.json"
SHAKE = ROOT / "reports/baselines/run-h100-driver580-cuda13.0-shake.json"
BLOCK = re.compile(r"(?s)(<!-- generated: (\S+) -->\n).*?(<!-- end -->)")

Json = dict[str, Any]


def as_text(text: str) -> str:
    """Markdown that shows exactly this. An underscore inside a word needs no escape."""
    return re.sub(r"([\\`*<>\[\]|&~$]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", " ".join(text.split()))


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def outcome(expected: Json) -> str:
    if expected["point"] in ("result", "none"):
        return "a wrong result" if expected["point"] == "result" else "silent damage"
    failure = "an exception" if expected["exception"] else f"status {expected['status']}"
    sticky = ", sticky" if expected["sticky"] else ""
    return f"{expected['error'] or failure} at {expected['point']}{sticky}"


def other_detectors(case: Json) -> str:
    notes = []
    for name, under in case["detectors"].items():
        expected = under["expected"]
        if under["unfit"]:
            notes.append(f"not run under `{name}`")
        elif expected["finding"]:
            tool = case["sanitizer_tool"] if name == "sanitizer" else name
            finding = expected["finding"].replace("slack_written", "redzone_write")
            notes.append(f"{tool}: {finding.replace('_', ' ')}")
        elif name == "fence" and expected["error"] != case["expected"]["error"]:
            notes.append("fence: a fault")
        elif expected["masked"]:
            notes.append(f"masked by `{name}`")
        elif expected["check"]:
            notes.append("a soft check")
    return "; ".join(notes)


def case_link(case: Json) -> str:
    return f"[`{case['name'].split('/', 1)[1]}`](../../{case['source']['file']})"


def case_row(case: Json) -> list[str]:
    expected = case["expected"]
    mark = {"documented": "", "observed": " (observed)", "untried": " (**untried**)"}
    return [
        case_link(case),
        as_text(case["mistake"]),
        as_text(case["remedy"]),
        outcome(expected) + mark[expected["basis"]],
        other_detectors(case),
        case["risk"],
    ]


def report_link(report: str) -> str:
    """A link only for an address that cannot end it early."""
    return f"<{report}>" if re.fullmatch(r"https?://[^\s<>|]+", report) else as_text(report)


def bug_cells(bug: Json | None) -> list[str]:
    if bug is None:
        return ["", "", ""]
    first, last = bug["first_wrong"], bug["last_wrong"]
    wrong = [bug["software"], first, last and last != first and f"to {last}"]
    return [
        as_text(" ".join(filter(None, wrong))),
        as_text(bug["first_right"] or "no known version"),
        report_link(bug["report"] or ""),
    ]


def family_tables(cases: list[Json]) -> list[str]:
    """A table of the cases that make a mistake, and one of the value cases."""
    tables = []
    if mistakes := [case for case in cases if not case["claim"]]:
        headings = ["Case", "Mistake", "Remedy", "Shows as", "Other detectors", "Risk"]
        tables.append(table(headings, map(case_row, mistakes)))
    if claims := [case for case in cases if case["claim"]]:
        headings = ["Case", "Claim", "Seen wrong in", "Fixed in", "Report"]
        width = len(headings) if any(case["known_bug"] for case in claims) else 2
        rows = ([case_link(c), as_text(c["claim"]), *bug_cells(c["known_bug"])] for c in claims)
        tables.append(table(headings[:width], (row[:width] for row in rows)))
    return tables


def case_tables(cases: list[Json]) -> str:
    families: dict[str, list[Json]] = defaultdict(list)
    for case in cases:
        families[case["name"].split("/")[0]].append(case)
    index = " · ".join(f"[{name}](#{name}) ({len(each)})" for name, each in families.items())
    return f"{index}\n" + "".join(
        f"\n## {name}\n\n" + "\n".join(family_tables(each)) for name, each in families.items()
    )


def code_table(cases: list[Json]) -> str:
    by_code: dict[tuple[int, str], list[str]] = defaultdict(list)
    for case in cases:
        expected = case["expected"]
        if expected["error"] and expected["basis"] != "untried":
            by_code[expected["code"], expected["error"]].append(f"`{case['name']}`")
    return table(
        ["Code", "Name", "Cases"],
        [(code, f"`{name}`", ", ".join(names)) for (code, name), names in sorted(by_code.items())],
    )


def matrix_table(records: Sequence[Json]) -> str:
    def cell(row: Json) -> str:
        places = ", ".join(f"{count} {place}" for place, count in row["caught_at"].items() if count)
        where = f" ({places})" if places else ""
        return f"**{row['caught']}** of {row['ran']}{where}; {row['seconds']:.0f} s"

    cells: dict[str, list[str]] = defaultdict(list)
    for row in (each for record in records for each in record["matrix"]):
        cells[row["family"] or "**All**"].append(cell(row))
    detectors = [f"`{name}`" for each in records for name in each["selection"]["detectors"]]
    return table(["Family", *detectors], [(family, *row) for family, row in cells.items()])


def runtime_of(cufault: Path) -> str:
    command = [str(cufault), "run", "init/no_driver", "--allow-no-gpu", "--json", "-"]
    without_gpu = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(command, env=without_gpu, capture_output=True, check=False)
    return str(json.loads(done.stdout)["environment"]["runtime"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cufault", type=Path, default=ROOT / "build/bin/cufault")
    parser.add_argument(
        "--check", action="store_true", help="change nothing; exit 1 if any is stale"
    )
    arguments = parser.parse_args()
    if not arguments.cufault.is_file():
        parser.error(f"there is no {arguments.cufault}: build first")
    if not (runtime := runtime_of(arguments.cufault)).startswith("13."):
        parser.error(f"the docs give the codes of CUDA 13, and this build is of {runtime}")
    listing = subprocess.check_output([arguments.cufault, "list", "--json", "-"])
    cases = json.loads(listing)["cases"]
    blocks = {
        "cases": case_tables(cases),
        "codes": code_table(cases),
        "matrix": matrix_table([json.loads(each.read_bytes()) for each in (ALL_DETECTORS, SHAKE)]),
    }

    stale = False
    for page in sorted(ROOT.glob("docs/*/*.md")):
        old = page.read_text(encoding="utf-8")
        new = BLOCK.sub(lambda match: f"{match[1]}\n{blocks[match[2]]}\n{match[3]}", old)
        if new != old and arguments.check:
            stale = True
            print(
                f"{page.relative_to(ROOT)} is stale: run scripts/generate_docs.py", file=sys.stderr
            )
        elif new != old:
            page.write_text(new, encoding="utf-8")
    return 1 if stale else 0


if __name__ == "__main__":
    sys.exit(main())
