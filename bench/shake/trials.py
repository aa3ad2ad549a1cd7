#!/usr/bin/env python3
"""Measures `cufault shake` and `cufault trace` at their defaults: what they find, what they leave
alone, and what a trace costs. It exits with 1 if a target is missed."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent))
from parts import Result, exit_code_of, measure_parts, parser_for  # noqa: E402
from workers import Worker, take_turns, warm_up  # noqa: E402

MAX_TIME_RATIO = 1.5
MAX_MEMORY_GROWTH_MIB = 64  # From a thousand launches to a million.
FLIPPED_LAUNCH = 637
MODELS = ["resnet18", "transformer"]
STEP = [sys.executable, str(HERE.parent / "training_step.py")]
MISTAKES = {
    "wait_stream": "missing_synchronisation",
    "wait_stream_triton": "missing_synchronisation",
    "record_stream": "missing_synchronisation",
    "non_blocking": "missing_synchronisation",
    "empty_tail": "output_not_written",
}
RIGHT_PROGRAMS = [
    "chunks",
    "fork_and_join",
    "double_buffering",
    "blocking_streams",
    "host_threads",
    "pool_across_streams",
    "forked_graph",
    "managed_halves",
    "atomics",
    "polling",
    "pitched_halves",
]
WRONG_PROGRAMS = {
    "uninitialised_shared": "reads shared memory",
    "read_past_the_end": "out-of-bounds read",
    "managed_tail": "output never written",
    "lost_updates": "not repeatable",
}

Check = Callable[[], Result]


@dataclass(frozen=True)
class Setup:
    cufault: str
    programs: str
    tries: int
    other_driver: Path | None
    folder: Path

    def run(self, *words: str | Path, **variables: str) -> tuple[Any, str]:
        """The record, and all that was printed."""
        command = [self.cufault, words[0], "--json=-", *words[1:]]
        done = subprocess.run(
            command, capture_output=True, text=True, check=False, env=os.environ | variables
        )
        return json.loads(done.stdout or "null"), done.stderr

    def shake(self, command: Sequence[str]) -> tuple[Any, str]:
        return self.run("shake", "--", *command)

    def trace(self, name: str, *words: str, **variables: str) -> tuple[Path, Any, str]:
        record, console = self.run("trace", *words, **variables)
        path = self.folder / f"{name}.json"
        path.write_text(json.dumps(record))
        return path, record, console


def in_parallel(checks: Iterable[Check]) -> list[Result]:
    with ThreadPoolExecutor(14) as pool:
        return list(pool.map(lambda check: check(), checks))


def result_of(name: str, console: str, *, met: bool, **figures: object) -> Result:
    if not met:
        print(f"{name}:\n{console[-4000:]}", file=sys.stderr, flush=True)
    return {"name": name, "met": met, **figures}


def shake_result(name: str, record: Any, console: str, *, met: bool) -> Result:
    return result_of(
        name,
        console,
        met=met,
        exit_code=record["summary"]["exit_code"],
        runs=len(record["runs"]),
        seconds=record["seconds"],
        findings=[each["message"] for each in record["findings"]],
    )


def failures_in(record: Any) -> list[Any]:
    return [each for each in record["findings"] if each["failed"]]


def check_mistake(setup: Setup, name: str) -> Result:
    """It must be the only failure, and have both of the lines that the script marks."""
    script = HERE / "mistakes.py"
    record, console = setup.shake([sys.executable, str(script), name])
    failures = failures_in(record)
    lines = enumerate(script.read_text().splitlines(), 1)
    marked = {number for number, line in lines if f"# {name}: " in line}
    named = {
        frame["line"]
        for failure in failures
        for place in (failure, *failure["other_stacks"])
        for frame in place["stack"]
        if (frame["file"] or "").endswith(script.name)
    }
    met = [each["kind"] for each in failures] == [MISTAKES[name]] and marked <= named
    return shake_result(name, record, console, met=met and record["summary"]["exit_code"] == 1)


def check_right(setup: Setup, name: str, command: Sequence[str]) -> Result:
    record, console = setup.shake(command)
    return shake_result(name, record, console, met=record["summary"]["exit_code"] == 0)


def check_callbacks(setup: Setup) -> Result:
    """A right program whose order no event shows. It can be neither blamed nor passed."""
    record, console = setup.shake([setup.programs, "callbacks"])
    met = (record["summary"]["exit_code"], record["findings"]) == (3, [])
    return shake_result("callbacks", record, console, met=met)


def check_wrong(setup: Setup, name: str) -> Result:
    record, console = setup.shake([setup.programs, name])
    met = [WRONG_PROGRAMS[name] in each["message"] for each in failures_in(record)] == [True]
    return shake_result(name, record, console, met=met)


def measure_mistakes(setup: Setup) -> list[Result]:
    tries = in_parallel(
        partial(check_mistake, setup, name) for name in MISTAKES for _ in range(setup.tries)
    )
    results = []
    for name in MISTAKES:
        own = [each for each in tries if each["name"] == name]
        found = sum(each["met"] for each in own)
        results.append(own[0] | {"met": found == len(own), "found": found, "tries": len(own)})
    return results


def measure_programs(setup: Setup) -> list[Result]:
    right = [partial(check_right, setup, name, [setup.programs, name]) for name in RIGHT_PROGRAMS]
    wrong = [partial(check_wrong, setup, name) for name in WRONG_PROGRAMS]
    return in_parallel([*right, partial(check_callbacks, setup), *wrong])


def measure_frameworks(setup: Setup) -> list[Result]:
    commands = {f"{model} deterministic": [*STEP, model, "3"] for model in MODELS}
    commands |= {model: [*STEP, model, "3", "default"] for model in MODELS}
    commands |= {
        name: [sys.executable, str(HERE.parent / "fence/healthy.py"), name]
        for name in ("two_streams", "cupy")
    }
    commands |= {
        f"{name} fixed": [sys.executable, str(HERE / "mistakes.py"), name, "fixed"]
        for name in MISTAKES
    }
    return in_parallel(partial(check_right, setup, *each) for each in commands.items())


def check_same(setup: Setup, model: str) -> Result:
    traces = [setup.trace(f"{model}-{side}", "--", *STEP, model, "5") for side in "ab"]
    diff, console = setup.run("diff", traces[0][0], traces[1][0])
    met = diff["verdict"] == "same" and all(each[1]["summary"]["exit_code"] == 0 for each in traces)
    return result_of(f"{model} twice", traces[0][2] + console, met=met, headline=diff["headline"])


def check_varying(setup: Setup, model: str) -> Result:
    _, record, console = setup.trace(model, "--", *STEP, model, "10", "default")
    findings = [each["message"] for each in record["findings"]]
    # Whether a library's atomics change a loss is the library's business.
    met = record["summary"]["exit_code"] == (3 if findings else 0)
    return result_of(f"{model} by default", console, met=met, findings=findings)


def check_difference(setup: Setup, name: str, before: Path, after: Path, place: str) -> Result:
    diff, console = setup.run("diff", before, after)
    difference = diff["trace"]["difference"]
    met = bool(difference) and place in diff["headline"] and difference["inputs_equal"]
    drivers = {each["name"]: [each["old"], each["new"]] for each in diff["environment"]}
    return result_of(
        name, console, met=met, headline=diff["headline"], drivers=drivers.get("libcuda")
    )


def check_flip(setup: Setup) -> Result:
    program = ("--", setup.programs, "thousand_launches")
    rule = f"launch:kernel=mix,nth={FLIPPED_LAUNCH},flip"
    before = setup.trace("unflipped", *program)[0]
    after = setup.trace("flipped", "--inject", rule, *program)[0]
    return check_difference(setup, "one bit", before, after, f"launch {FLIPPED_LAUNCH} of mix")


def check_drivers(setup: Setup) -> Result:
    if setup.other_driver is None:
        return result_of("two drivers", "It needs --other-driver.", met=False)
    program = ("--", sys.executable, str(HERE / "packed_add.py"))
    path = f"{setup.other_driver}:{os.environ.get('LD_LIBRARY_PATH', '')}"
    before = setup.trace("installed", *program)[0]
    after = setup.trace("other", *program, LD_LIBRARY_PATH=path)[0]
    return check_difference(setup, "two drivers", before, after, "launch 1 of packed_add")


def check_memory(setup: Setup) -> Result:
    def peak_mebibytes(*words: str | Path) -> float:
        """Of the largest process, which may be the program or cufault."""
        process = subprocess.Popen([setup.cufault, *words], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        return usage.ru_maxrss / 1024 if status == 0 else float("inf")

    peaks = {}
    start = time.monotonic()
    for count in ("thousand", "million"):
        path = setup.folder / f"{count}.json"
        program = (setup.programs, f"{count}_launches")
        peaks[f"trace {count}"] = peak_mebibytes("trace", "--json", path, "--", *program)
        peaks[f"diff {count}"] = peak_mebibytes("diff", path, path)
    met = all(
        peaks[f"{command} million"] - peaks[f"{command} thousand"] < MAX_MEMORY_GROWTH_MIB
        for command in ("trace", "diff")
    )
    figures = {"record_bytes": path.stat().st_size, "seconds": time.monotonic() - start}
    return result_of("a million launches", "", met=met, mebibytes=peaks, **figures)


def measure_traces(setup: Setup) -> list[Result]:
    return in_parallel(
        [
            *(
                partial(check, setup, model)
                for check in (check_same, check_varying)
                for model in MODELS
            ),
            *(partial(check, setup) for check in (check_flip, check_drivers)),
        ]
    )


def measure_steps(setup: Setup) -> list[Result]:
    variants: dict[str, list[str]] = {
        "plain": [],
        "trace": [setup.cufault, "trace", "--runs=1", "--"],
    }
    workers = {
        (model, name): Worker(f"{model} {name}", [*before, *STEP, model])
        for model in MODELS
        for name, before in variants.items()
    }
    warm_up(list(workers.values()), in_turn=True)
    take_turns(list(workers.values()), 40)
    results = []
    for model in MODELS:
        seconds = {name: workers[model, name].median() for name in variants}
        mebibytes = {name: workers[model, name].mebibytes for name in variants}
        met = seconds["trace"] <= MAX_TIME_RATIO * seconds["plain"]
        results.append({"name": model, "met": met, "seconds": seconds, "mebibytes": mebibytes})
    for worker in workers.values():
        worker.finish()
    return results


PARTS: dict[str, Callable[[Setup], list[Result]]] = {
    "steps": measure_steps,
    "memory": lambda setup: [check_memory(setup)],
    "programs": measure_programs,
    "traces": measure_traces,
    "frameworks": measure_frameworks,
    "mistakes": measure_mistakes,
}


def main() -> int:
    parser = parser_for(__doc__, "cufault-shake-bench", PARTS)
    parser.add_argument("--programs", default="build/bench/shake_programs")
    parser.add_argument("--tries", type=int, default=10, help="of each mistake")
    parser.add_argument(
        "--other-driver", type=Path, help="a folder with libcuda.so.1 of driver 595"
    )
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        given = (arguments.cufault, arguments.programs, arguments.tries, arguments.other_driver)
        setup = Setup(*given, Path(folder))
        parts = measure_parts(PARTS, arguments.only, setup)
        record, _ = setup.run("trace", "--runs=1", "--", setup.programs, "chunks")
    arguments.json.write({"environment": record["environment"]} | parts)
    return exit_code_of(parts)


if __name__ == "__main__":
    sys.exit(main())
