"""The command line."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from cufault_report.errors import CommandError
from cufault_report.page import Section, render_page
from cufault_report.reading import read_document
from cufault_report.text import one_line
from cufault_report.writing import STANDARD_OUTPUT, check_output, write_page

_INTERRUPTED = 130

_EPILOG = """\
examples:
  cufault-report run.json -o report.html
  cufault-report run.json bench.json diff.json fleet.json -o report.html --title "Driver 595"

`cufault report` takes the same arguments.

exit codes:
  0 written, whatever the records' verdicts   2 bad usage or input   4 the write failed
"""


class _Parser(argparse.ArgumentParser):
    def print_help(self, file: object = None) -> None:
        """argparse's own ignores a failed write."""
        write_page(STANDARD_OUTPUT, self.format_help())


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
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
        help="JSON records from cufault run, bench, diff, fleet, sweep, inject, fence, shake, "
        "trace or fuzz",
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
        help="records from another machine, which are shown but do not affect the verdict",
    )
    parser.add_argument(
        "--title", metavar="TEXT", default="cufault report", help="the page's heading"
    )
    return parser


def _later_untested_run(record: Path) -> str | None:
    """What a run that tested nothing has left beside the record, instead of replacing it."""
    file = Path(os.path.realpath(record))
    untested = file.parent / f"{file.stem}.untested{file.suffix}"
    return one_line(untested.name) if os.access(untested, os.F_OK) else None


def _read_section(path: Path, superseded_by: str | None = None) -> Section:
    return Section(one_line(path.name), read_document(path), superseded_by)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    try:
        options = parser.parse_intermixed_args(arguments)
        check_output(options.output)
        own = [_read_section(path, _later_untested_run(path)) for path in options.records]
        elsewhere = [_read_section(path) for path in options.recorded_elsewhere]
        write_page(options.output, render_page(one_line(options.title), own, elsewhere))
    except CommandError as error:
        print(f"{parser.prog}: {one_line(str(error))}", file=sys.stderr)
        return error.exit_code
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0
