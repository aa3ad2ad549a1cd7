"""Times variants of a program against each other.

All of them stay alive and take turns in random order, so a drift of the machine falls on all alike.
A worker prints "ready 0" once it has a context. At its first line of input it warms up, and prints
the "mebibytes" of device memory that this took. At each later line it prints the "seconds" of one
sample.
"""

import random
import statistics
import subprocess
import sys
from collections.abc import Sequence

Command = Sequence[str]


class Worker:
    def __init__(self, variant: str, command: Command) -> None:
        self.variant = variant
        self.mebibytes = 0.0
        self.samples: list[float] = []
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
        )

    def read(self, name: str) -> float:
        for line in self.process.stdout or ():
            if line.startswith(f"{name} "):
                return float(line.split()[1])
        sys.exit(f"the worker for '{self.variant}' ended early")

    def ask(self) -> None:
        print(file=self.process.stdin)

    def median(self) -> float:
        return statistics.median(self.samples)

    def finish(self, status: int = 0) -> None:
        self.process.communicate()
        if self.process.returncode != status:
            sys.exit(f"the worker for '{self.variant}' exited with {self.process.returncode}")


def warm_up(workers: Sequence[Worker], *, in_turn: bool) -> None:
    """Only `in_turn` is each worker's memory its own."""
    for worker in workers:
        worker.read("ready")
    for group in [[worker] for worker in workers] if in_turn else [list(workers)]:
        for worker in group:
            worker.ask()
        for worker in group:
            worker.mebibytes = worker.read("mebibytes")


def take_turns(workers: Sequence[Worker], rounds: int) -> None:
    order = random.Random(0)
    for _ in range(rounds):
        for worker in order.sample(workers, len(workers)):
            worker.ask()
            worker.samples.append(worker.read("seconds"))
