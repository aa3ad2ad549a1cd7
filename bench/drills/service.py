"""Runs the example service as a client would: batches in, answers and events out."""

import json
import os
import select
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from batches import Batch, as_line

TIMEOUT = 60

Event = dict[str, Any]


class DrillError(Exception):
    """The service hung, or ended."""


@dataclass
class Exchange:
    batch: Batch
    number: str
    outcome: str
    text: str
    sent: float
    answered: float


def time_of(event: Event) -> float:
    return datetime.fromisoformat(event["time"].replace("Z", "+00:00")).timestamp()


def ends_its_worker(event: Event) -> bool:
    return event["kind"] == "worker_lost" or (
        event["kind"] == "error" and event["cuda"]["class"] in {"sticky", "hardware"}
    )


class Service:
    def __init__(self, command: Sequence[str], folder: Path) -> None:
        folder.mkdir(parents=True)
        self.folder = folder
        self.exchanges: list[Exchange] = []
        self.events: list[Event] = []
        self.extra_output = ""
        self.status: int | None = None
        self._events_read = 0
        self._unread = b""
        (folder / "events.jsonl").touch()
        files = [
            f"--events={folder}/events.jsonl",
            f"--metrics={folder}/metrics.prom",
            f"--snapshots={folder}/snapshots",
        ]
        with (folder / "errors.txt").open("wb") as errors:
            self._process = subprocess.Popen(
                [*command, *files], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors
            )

    def __enter__(self) -> "Service":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure:
            self._process.terminate()
        try:
            self.extra_output = (
                self._unread + self._process.communicate(timeout=TIMEOUT)[0]
            ).decode()
        except subprocess.TimeoutExpired as late:
            self._process.kill()
            raise DrillError("the service did not end with its input") from late
        self.status = self._process.returncode
        self.read_events()

    def ask(self, batch: Batch) -> Exchange:
        assert self._process.stdin
        sent = time.time()
        try:
            os.write(self._process.stdin.fileno(), f"{as_line(batch)}\n".encode())
        except BrokenPipeError as broken:
            raise DrillError(self._why_ended()) from broken
        line = self._read_line()
        answered = time.time()
        number, outcome, text = [*line.split(" ", 2), "", ""][:3]
        self.exchanges.append(Exchange(batch, number, outcome, text, sent, answered))
        self.read_events()
        return self.exchanges[-1]

    def read_events(self) -> None:
        with (self.folder / "events.jsonl").open("rb") as log:
            log.seek(self._events_read)
            whole_lines = log.read().rpartition(b"\n")[0]
        if whole_lines:
            self._events_read += len(whole_lines) + 1
            self.events += map(json.loads, whole_lines.split(b"\n"))

    def of_kind(self, kind: str) -> list[Event]:
        return [event for event in self.events if event["kind"] == kind]

    def ready_workers(self) -> list[int]:
        """The first worker gets the batches."""
        gone = {event["pid"] for event in self.events if ends_its_worker(event)}
        return [event["pid"] for event in self.of_kind("worker_ready") if event["pid"] not in gone]

    def wait_for(self, what: str, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + TIMEOUT
        while not condition():
            if self._process.poll() is not None:
                raise DrillError(self._why_ended())
            if time.monotonic() > deadline:
                raise DrillError(f"{what} did not come in {TIMEOUT} s")
            time.sleep(0.01)
            self.read_events()

    def wait_for_workers(self, count: int) -> None:
        self.wait_for(f"{count} ready workers", lambda: len(self.ready_workers()) >= count)

    def metric(self, name: str, label: str = "") -> float:
        """The sum of its series that have that label, once the service has ended."""
        samples = (self.folder / "metrics.prom").read_text().splitlines()
        return sum(
            float(sample.split()[-1])
            for sample in samples
            if sample.replace("{", " ").startswith(f"{name} ") and label in sample
        )

    def _read_line(self) -> str:
        assert self._process.stdout
        while b"\n" not in self._unread:
            if not select.select([self._process.stdout], [], [], TIMEOUT)[0]:
                raise DrillError(f"batch {len(self.exchanges) + 1} got no answer in {TIMEOUT} s")
            piece = os.read(self._process.stdout.fileno(), 1 << 16)
            if not piece:
                raise DrillError(self._why_ended())
            self._unread += piece
        line, _, self._unread = self._unread.partition(b"\n")
        return line.decode()

    def _why_ended(self) -> str:
        last_output = (self.folder / "errors.txt").read_text(errors="replace")[-500:]
        return f"the service ended early: {last_output.strip()}"
