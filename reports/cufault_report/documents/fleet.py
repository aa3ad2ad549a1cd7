"""The format cufault-fleet."""

from msgspec import Struct

from cufault_report.documents.diff import Change


class Problem(Struct):
    kind: str
    text: str


class Gpu(Struct):
    uuid: str
    model: str
    ok: bool
    driver: str | None = None
    group: str | None = None
    records: tuple[str, ...] = ()
    problems: tuple[Problem, ...] = ()


class Node(Struct):
    name: str
    ok: bool
    gpus: tuple[Gpu, ...]
    problems: tuple[Problem, ...] = ()


class Group(Struct):
    label: str
    model: str
    selection: str
    gpus: int
    usual: bool
    differences: tuple[Change, ...] = ()


class SharedChange(Struct):
    gpus: int
    change: Change


class FleetSummary(Struct):
    nodes: int
    bad_nodes: int
    gpus: int
    bad_gpus: int


class Fleet(Struct):
    verdict: str
    headline: str
    summary: FleetSummary
    nodes: tuple[Node, ...]
    groups: tuple[Group, ...] = ()
    changes: tuple[SharedChange, ...] = ()
    warnings: tuple[str, ...] = ()
