"""The format cufault-diff."""

from msgspec import Struct


class Side(Struct):
    path: str
    complete: bool
    started: str | None = None
    host: str | None = None
    gpu: str | None = None


class EnvironmentChange(Struct):
    name: str
    old: str | None
    new: str | None


class Change(Struct):
    heading: str
    regression: bool
    title: str
    old: str
    new: str
    rerun: str | None = None
    accepted: str | None = None


class Diff(Struct):
    verdict: str
    headline: str
    old: Side
    new: Side
    compared: int
    left_out: int
    changes: tuple[Change, ...]
    environment: tuple[EnvironmentChange, ...] = ()
    warnings: tuple[str, ...] = ()
