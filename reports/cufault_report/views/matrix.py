"""The detector matrix, as rows and columns."""

from dataclasses import dataclass

from cufault_report.documents.run import MatrixCell, Run
from cufault_report.views.grouping import group_by

_ORDER_OF_POINTS = {
    point: rank for rank, point in enumerate(("init", "call", "launch", "sync", "tool"))
}


@dataclass(frozen=True)
class Matrix:
    detectors: list[str]
    rows: dict[str | None, dict[str, MatrixCell]]  # By family, with None for the total.


def matrix_of(run: Run) -> Matrix:
    families = group_by(run.matrix, lambda cell: cell.family)
    return Matrix(
        detectors=list(dict.fromkeys(cell.detector for cell in run.matrix)),
        rows={name: {cell.detector: cell for cell in cells} for name, cells in families.items()},
    )


def describe_points(cell: MatrixCell) -> str:
    """Where the mistakes were caught, from the earliest point to the latest."""
    points = sorted(
        cell.caught_at,
        key=lambda point: (_ORDER_OF_POINTS.get(point, len(_ORDER_OF_POINTS)), point),
    )
    return ", ".join(f"{count} {point}" for point in points if (count := cell.caught_at[point]))
