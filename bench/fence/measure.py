#!/usr/bin/env python3
"""Measures `cufault fence` at its defaults on PyTorch, Triton, CuPy and JAX: what it finds, what it
leaves alone, and what it costs beside compute-sanitizer. It exits with 1 if a target is missed."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent))
from healthy import PROGRAMS  # noqa: E402
from parts import Result, exit_code_of, measure_parts, parser_for  # noqa: E402
from workers import Worker, take_turns, warm_up  # noqa: E402

MAX_TIME_RATIO = 1.25
MAX_MEMORY_RATIO = 1.6
MAX_LAUNCH_RATIO = 1.1  # With 10,000 live tensors against 10.
MODELS = ["resnet18", "transformer"]
STEP = [sys.executable, str(HERE.parent / "training_step.py")]
BASELINE = HERE.parents[1] / "reports/baselines/run-h100-driver580-cuda13.0-all-detectors.json"
# The first size ends at a guard page. The second is no multiple of 16 bytes, so it has a redzone.
GUARDED, PADDED = 1000, 1001
ALLOCATORS = ["expandable_segments:True", "backend:cudaMallocAsync"]
KERNEL_FILES = {
    "triton": "triton_overrun.py",
    "graph": "triton_overrun.py",
    "cupy": "overrun.cu",
    "extension": "overrun.cu",
}


def run(command: Sequence[str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, check=False)


def fenced(cufault: str, command: Sequence[str]) -> tuple[Any, str]:
    """The record, and all that was printed."""
    done = run([cufault, "fence", "--timeout=200", "--json=-", "--", *command])
    return json.loads(done.stdout), done.stderr


def result_of(name: str, record: Any, console: str, *, met: bool) -> Result:
    if not met:
        print(f"{name}:\n{console[-3000:]}", file=sys.stderr, flush=True)
    return {
        "name": name,
        "met": met,
        "exit_code": record["summary"]["exit_code"],
        "findings": [each["message"] for each in record["findings"]],
        **{key: record[key] for key in ("fenced", "unfenced", "coverage")},
    }


def check_overrun(cufault: str, program: str, size: int, allocator: str = "") -> Result:
    setting = ["env", f"PYTORCH_CUDA_ALLOC_CONF={allocator}"] if allocator else []
    command = [*setting, sys.executable, str(HERE / "overruns.py"), program, str(size)]
    record, console = fenced(cufault, command)
    findings = record["findings"]
    met = [each["kernel"] for each in findings] == ["fill_one_more"]
    if met and size == GUARDED:
        lines = (HERE / KERNEL_FILES[program]).read_text().splitlines()
        source = findings[0]["source"] or {"file": "", "line": 0}
        met = (
            source["file"].endswith(KERNEL_FILES[program])
            and lines[source["line"] - 1].endswith(" overrun")
            and "the program saw the error" in console
        )
    elif met:
        met = [each["offset"] for each in record["slack_writes"]] == [4 * size]
    name = f"{program} {size} {allocator}".strip()
    return result_of(name, record, console, met=met and record["summary"]["exit_code"] == 1)


def is_clean(record: Any) -> bool:
    return bool(record["summary"]["exit_code"] == 0 and not record["findings"])


def check_healthy(cufault: str, program: str) -> Result:
    record, console = fenced(cufault, [sys.executable, str(HERE / "healthy.py"), program])
    return result_of(program, record, console, met=is_clean(record))


def check_loss(cufault: str, model: str) -> Result:
    def loss_in(text: str) -> str | None:
        return next((line[5:] for line in text.splitlines() if line.startswith("loss ")), None)

    command = [*STEP, model, "10"]
    record, console = fenced(cufault, command)
    losses = {"plain": loss_in(run(command).stdout), "fence": loss_in(console)}
    met = is_clean(record) and losses["plain"] == losses["fence"]
    return result_of(model, record, console, met=met) | {"loss": losses}


def measure_findings(cufault: str) -> list[Result]:
    checks: list[tuple[Callable[..., Result], tuple[str | int, ...]]] = [
        *((check_healthy, (program,)) for program in PROGRAMS),
        *((check_loss, (model,)) for model in MODELS),
        *(
            (check_overrun, (program, size))
            for size in (GUARDED, PADDED)
            for program in KERNEL_FILES
        ),
        *((check_overrun, ("graph", GUARDED, allocator)) for allocator in ALLOCATORS),
    ]
    with ThreadPoolExecutor(12) as pool:
        return list(pool.map(lambda check: check[0](cufault, *check[1]), checks))


def measure_steps(cufault: str) -> list[Result]:
    fence = [cufault, "fence"]
    quick: dict[str, list[str]] = {"plain": [], "fence": [*fence, "--"]}
    slow = {
        "blocking": [*fence, "--blocking", "--"],
        "sanitizer": ["compute-sanitizer", "--error-exitcode=1"],
    }
    workers = {
        (model, name): Worker(f"{model} {name}", [*before, *STEP, model])
        for model in MODELS
        for name, before in (quick | slow).items()
    }
    warm_up([each for (_, name), each in workers.items() if name in slow], in_turn=False)
    normal = [each for (_, name), each in workers.items() if name in quick]
    warm_up(normal, in_turn=True)
    take_turns(list(workers.values()), 3)
    take_turns(normal, 37)
    results = []
    for model in MODELS:
        seconds = {name: workers[model, name].median() for name in quick | slow}
        mebibytes = {name: workers[model, name].mebibytes for name in quick}
        met = (
            seconds["fence"] <= MAX_TIME_RATIO * seconds["plain"]
            and mebibytes["fence"] <= MAX_MEMORY_RATIO * mebibytes["plain"]
            and seconds["blocking"] < seconds["sanitizer"]
        )
        results.append({"name": model, "met": met, "seconds": seconds, "mebibytes": mebibytes})
    for worker in workers.values():
        worker.finish()
    return results


def measure_launches(cufault: str) -> list[Result]:
    variants: dict[str, list[str]] = {
        "plain": [],
        "fence": [cufault, "fence", "--"],
    }
    workers = [
        Worker(f"{name} {live}", [*before, *STEP, f"launches:{live}"])
        for name, before in variants.items()
        for live in (10, 10_000)
    ]
    warm_up(workers, in_turn=True)
    take_turns(workers, 20)
    for worker in workers:
        worker.finish()
    seconds = {each.variant: each.median() for each in workers}
    return [
        {
            "name": "launch",
            "met": seconds["fence 10000"] <= MAX_LAUNCH_RATIO * seconds["fence 10"],
            "seconds": seconds,
            "mebibytes": {each.variant: each.mebibytes for each in workers},
        }
    ]


def measure_catalogue(cufault: str) -> list[Result]:
    def caught_in(path: Path) -> set[str]:
        results = json.loads(path.read_text())["results"]
        return {
            each["case"] for each in results if each["detector"] == "fence" and each["detected"]
        }

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "run.json"
        done = run([cufault, "run", "--detector=fence", f"--json={path}"])
        caught = caught_in(path)
    lost = sorted(caught_in(BASELINE) - caught)
    if done.returncode != 0:
        print(done.stdout[-8000:], file=sys.stderr)
    met = done.returncode == 0 and not lost
    return [{"name": "catalogue", "met": met, "caught": len(caught), "no_longer_caught": lost}]


PARTS = {
    "findings": measure_findings,
    "steps": measure_steps,
    "launches": measure_launches,
    "catalogue": measure_catalogue,
}


def main() -> int:
    arguments = parser_for(__doc__, "cufault-fence-bench", PARTS).parse_args()
    parts = measure_parts(PARTS, arguments.only, arguments.cufault)
    start_cuda = "import cupy; cupy.zeros(1)"
    record, _ = fenced(arguments.cufault, [sys.executable, "-c", start_cuda])
    arguments.json.write({key: record[key] for key in ("environment", "options")} | parts)
    return exit_code_of(parts)


if __name__ == "__main__":
    sys.exit(main())
