"""The tiles of a fleet's grid."""

from dataclasses import dataclass

from cufault_report.documents.fleet import Fleet, Node, Problem
from cufault_report.views.severity import Severity


@dataclass(frozen=True)
class NodeTile:
    node: Node

    @property
    def severity(self) -> Severity:
        return Severity.GOOD if self.node.ok else Severity.BAD

    @property
    def problems(self) -> list[Problem]:
        of_gpus = (problem for gpu in self.node.gpus for problem in gpu.problems)
        return [*self.node.problems, *of_gpus]

    @property
    def facets(self) -> dict[str, list[str]]:
        gpus = self.node.gpus
        return {
            "state": ["ok" if self.node.ok else "not ok"],
            "problem": sorted({problem.kind for problem in self.problems}),
            "group": sorted({gpu.group for gpu in gpus if gpu.group}),
            "model": sorted({gpu.model for gpu in gpus}),
            "driver": sorted({gpu.driver for gpu in gpus if gpu.driver}),
        }


def node_tiles(fleet: Fleet) -> list[NodeTile]:
    """The bad nodes first, and otherwise in the document's order."""
    return sorted(map(NodeTile, fleet.nodes), key=lambda tile: tile.severity)
