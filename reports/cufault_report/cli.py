"""The command line."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from cufault_report.page import Section, render_page
from cufault_report.reading import read_document
from cufault_report.refusal import Refusal
from cufault_report.text import one_line
from cufault_report.writing import refuse_to_overwrite, write_page

_BAD_INPUT = 2
_INTERRUPTED = 130

_EPILOG = """\
examples:
  cufault-report run.json -o report.html
  cufault-report run.json bench.json diff.json fleet.json -o report.html --title "Driver 595"

`cufault report` takes the same arguments.

exit codes:
  0 written, whatever the records' verdicts   2 bad usage or input
"""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="cufault-report",
        usage="%(prog)s RECORD... -o FILE [--recorded-elsewhere RECORD...] [--title TEXT]",
        description="Render records as one HTML file that works offline.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "records",
        metavar="RECORD",
        type=Path,
        nargs="+",
        help="what --json wrote, for cufault run, bench, diff, fleet or sweep",
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        type=Path,
        required=True,
        help="the page to write; - is standard output",
    )
    parser.add_argument(
        "--recorded-elsewhere",
        metavar="RECORD",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        help="records to show apart, with no part in the verdict",
    )
    parser.add_argument(
        "--title", metavar="TEXT", default="cufault report", help="the page's heading"
    )
    return parser


def _read_sections(paths: Sequence[Path]) -> list[Section]:
    return [Section(one_line(path.name), read_document(path)) for path in paths]


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_intermixed_args(arguments)
    try:
        own = _read_sections(options.records)
        elsewhere = _read_sections(options.recorded_elsewhere)
        refuse_to_overwrite(options.output, [*options.records, *options.recorded_elsewhere])
        write_page(options.output, render_page(one_line(options.title), own, elsewhere))
    except Refusal as refusal:
        print(f"{parser.prog}: {one_line(str(refusal))}", file=sys.stderr)
        return _BAD_INPUT
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0
