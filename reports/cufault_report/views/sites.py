"""The rows of a sweep's list of call sites."""

from dataclasses import dataclass

from cufault_report.documents.sweep import Site, Sweep
from cufault_report.text import count_of, shortened
from cufault_report.views.program import describe_address, describe_line
from cufault_report.views.severity import Severity, site_severity

_FUNCTION_WIDTH = 60  # A template's name can fill a screen.


@dataclass(frozen=True)
class SiteRow:
    site: Site
    severity: Severity

    @property
    def place(self) -> str:
        """The source line, or else the first frame that says anything."""
        if source := self.site.source:
            return f"{source.file}:{source.line}"
        for frame in self.site.stack:
            function = shortened(frame.function or "", _FUNCTION_WIDTH)
            parts = (function, describe_line(frame) or describe_address(frame))
            if any(parts):
                return " at ".join(filter(None, parts))
        return f"site {self.site.id}"

    @property
    def size(self) -> str | None:
        return None if self.site.bytes is None else count_of(self.site.bytes, "byte")

    @property
    def is_allowed(self) -> bool:
        return self.severity is Severity.WARNING

    @property
    def facets(self) -> dict[str, list[str]]:
        site = self.site
        return {
            "verdict": ["failed" if self.severity is Severity.BAD else "not failed"],
            "class": [site.class_],
            "call": [site.call],
            "file": [site.source.file] if site.source else [],
        }


def site_rows(sweep: Sweep) -> list[SiteRow]:
    """The worst first. Among equals, ignored errors come first: nothing else reveals them."""
    rows = (SiteRow(site, site_severity(site.class_, site.failed)) for site in sweep.sites)
    return sorted(rows, key=lambda row: (row.severity, row.site.class_ != "ignored"))
