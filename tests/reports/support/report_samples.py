"""Documents to render: the shipped records, and small made-up ones that fit the schemas."""

import copy
import json
from pathlib import Path

from records import BASELINES, baseline_path

SHIPPED = [
    path
    for path in sorted(BASELINES.glob("*.json"))
    if json.loads(path.read_bytes()).get("format") in ("cufault-run", "cufault-bench")
]
ALL_DETECTORS = baseline_path("run", suffix="-all-detectors")
BENCHMARKS = baseline_path("bench")


def save(document, name="record.json"):
    path = Path(name)
    path.write_text(json.dumps(document))
    return path


def environment(**changes):
    return {
        "host": "n1",
        "gpu": "Made-up GPU",
        "uuid": "GPU-0",
        "compute_capability": "9.0",
        "driver": "580.1",
        "driver_api": "13.0",
        "runtime": "13.0",
        "cufault": "0.1.0",
        "gpu_problem": None,
        "mps": False,
        "exclusive_process": False,
        "cuda_settings": {"CUDA_HOME": "/cuda", "CUDA_CACHE_PATH": "/cache"},
        "neutralised_settings": {},
        "suites": [{"name": "catalogue", "path": "/catalogue", "runtime": "13.0"}],
    } | changes


def step(point, name, error=None):
    failure = {"state": "failed", "error": error, "code": 700} if error else {"state": "ok"}
    return {"point": point, "name": name} | failure


def process(steps, output=""):
    return {
        "ending": "finished",
        "detail": None,
        "seconds": 0.2,
        "sticky": True,
        "steps": steps,
        "output": output,
        "output_bytes": len(output),
        "driver_log": ["a line of the driver's"],
        "command": "catalogue --cufault fault",
    }


def result(case, verdict="pass", detector="plain", steps=None, **expected):
    error = "cudaErrorIllegalAddress"
    steps = steps or [step("launch", "fill"), step("sync", "wait", error)]
    outcome = {"error": error, "code": 700, "point": "sync", "sticky": True, "step": "wait"}
    outcome |= {"assertion": None, "exception": None, "status": None}
    reason = None if verdict == "pass" else f"the reason for {verdict}"
    attempt = {"verdict": verdict, "reason": reason, "control": process([step("sync", "wait")])}
    attempt["fault"] = process(steps, f"the output of {case}")
    ran = verdict != "skip"
    return {
        "suite": "catalogue",
        "case": case,
        "detector": detector,
        "verdict": verdict,
        "reason": reason,
        "detected": ran and verdict != "missed",
        "seconds": 0.4,
        "expected": outcome
        | {"earliest": None, "basis": "documented", "observed_on": []}
        | expected,
        "observed": outcome if ran else None,
        "risk": "xid",
        "mistake": f"The mistake of {case}.",
        "remedy": f"The remedy for {case}.",
        "source": {"file": "faults/case.cu", "line": 7},
        "rerun": f"cufault run {case}",
        "attempts": [attempt] if ran else [],
    }


def run(*results, exit_code=0, **changes):
    verdicts = [each["verdict"] for each in results]
    counts = {"passed": "pass", "unconfirmed": "unconfirmed", "skipped": "skip"}
    counts = {name: verdicts.count(verdict) for name, verdict in counts.items()}
    counts |= {"planned": len(results), "failed": len(results) - sum(counts.values())}
    options = {"jobs": 1, "repeat": 1, "timeout": 30, "strict": False, "allow_no_gpu": False}
    cell = {"detector": "plain", "ran": 4, "skipped": 1, "caught": 3, "seconds": 1}
    cell["caught_at"] = {"launch": 1, "sync": 2, "tool": 0, "call": 0}
    return {
        "format": "cufault-run",
        "version": 1,
        "complete": True,
        "started": "2026-01-01T00:00:00Z",
        "seconds": 1.5,
        "summary": {"exit_code": exit_code, "reason": None} | counts,
        "selection": {"globs": [], "shard": None, "max_risk": "xid", "detectors": ["plain"]},
        "options": options | {"max_skips": None},
        "environment": environment(),
        "matrix": [cell | {"family": "memory"}, cell | {"family": None}],
        "results": list(results),
    } | changes


def passing_run(**changes):
    return run(result("memory/null_write"), **changes)


def mixed_run():
    early = [step("call", "copy"), step("launch", "fill", "cudaErrorIllegalAddress")]
    return run(
        result("memory/null_write"),
        result("memory/null_write", detector="blocking", steps=early, earliest="fill"),
        result("peers/unmapped", "skip"),
        result("labels/one_based", "unconfirmed"),
        result("memory/overrun", "wrong_point", steps=early),
        exit_code=1,
    )


def minimal_run():
    """The least that a record of a run may be, which is less than its schema asks of a writer."""
    outcome = {"error": "cudaErrorIllegalAddress", "point": "sync", "sticky": True}
    only = {"suite": "catalogue", "case": "memory/null_write", "detector": "plain"}
    only |= {"verdict": "pass", "detected": True, "seconds": 0.26}
    return {
        "format": "cufault-run",
        "version": 1,
        "complete": True,
        "selection": {"globs": [], "shard": None, "max_risk": "xid"},
        "environment": {"host": "n1", "gpu": "Made-up GPU"},
        "results": [only | {"expected": outcome, "observed": outcome}],
    }


def interval(median, spread):
    return {"low": median - spread, "median": median, "high": median + spread}


def timing(benchmark, variant, percent, mode="cold"):
    overhead = interval(percent, 0 if variant == "off" else 0.5)
    return {
        "suite": "benchmarks",
        "benchmark": benchmark,
        "mode": mode,
        "variant": variant,
        "baseline": "off",
        "microseconds": 100 + percent,
        "microseconds_interval": interval(100 + percent, 1),
        "overhead_percent": overhead,
        "overhead_microseconds": overhead,
        "gigabytes_per_second": 1234.5,
        "share_of_copy_rate": 0.5,
        "resources": {"kernels": 1, "registers": 32, "local_bytes": 0, "occupancy_percent": 100},
    }


def bench(names=("gather/small",), variants=("soft",), gate=None, exit_code=0):
    percents = {"off": 0, "control": 0.1} | dict.fromkeys(variants, 1.25)
    measured = {"suite": "benchmarks", "status": "measured", "reason": None, "bytes": 8}
    judged = {"suite": "benchmarks", "mode": "cold", "verdict": gate}
    budget = {"verdict": gate, "variant": "soft", "max_overhead_percent": 2, "min_microseconds": 0}
    counts = {"planned": len(names), "measured": len(names), "failed": 0, "skipped": 0}
    return {
        "format": "cufault-bench",
        "version": 1,
        "complete": True,
        "started": "2026-01-01T00:00:00Z",
        "seconds": 1.5,
        "summary": {"exit_code": exit_code, "reason": None} | counts,
        "selection": {"globs": [], "variants": []},
        "options": {"samples": 30, "timeout": 300, "allow_no_gpu": False},
        "environment": environment(),
        "copy_gigabytes_per_second": 2469,
        "gate": gate and budget | {"judged": [judged | {"benchmark": name} for name in names]},
        "benchmarks": [measured | {"benchmark": name} for name in names],
        "results": [timing(name, *each) for name in names for each in percents.items()],
    }


def change(case, regression=True, accepted=None):
    return {
        "kind": "failed" if regression else "error",
        "heading": "Now fails" if regression else "Another error",
        "regression": regression,
        "title": case,
        "suite": "catalogue",
        "case": case,
        "detector": "plain",
        "old": "cudaErrorIllegalAddress at sync, sticky",
        "new": "cudaErrorLaunchFailure at sync, sticky",
        "rerun": f"cufault run {case}",
        "accepted": accepted,
    }


def diff(verdict="regressed"):
    side = {"started": "2026-01-01T00:00:00Z", "complete": True, "host": "n1", "gpu": "Made-up GPU"}
    return {
        "format": "cufault-diff",
        "version": 1,
        "verdict": verdict,
        "headline": f"{verdict}: the headline of the diff",
        "exit_code": 1,
        "compares": "cufault-run",
        "old": side | {"path": "old.json"},
        "new": side | {"path": "new.json"},
        "compared": 211,
        "left_out": 3,
        "environment": [{"name": "driver", "old": "580.1", "new": "595.2"}],
        "warnings": ["The GPUs differ."],
        "changes": [
            change("memory/overrun"),
            change("memory/null_write", regression=False),
            change("launch/no_blocks", accepted="known since 595"),
        ],
    }


def fleet(nodes=4, gpus=8, bad=(2,)):
    def gpu(node, index):
        ok = node not in bad or index != 0
        problems = [] if ok else [{"kind": "odd", "text": "unlike the other GPUs"}]
        identity = {"uuid": f"GPU-{node}-{index}", "model": "Made-up GPU", "driver": "580.1"}
        state = {"group": "A" if ok else "B", "ok": ok, "problems": problems}
        return identity | state | {"records": [f"node{node:05}-gpu{index}.json"]}

    def node(number):
        state = {"ok": number not in bad, "problems": []}
        return {"name": f"node{number:05}", "gpus": [gpu(number, i) for i in range(gpus)]} | state

    group = {"model": "Made-up GPU", "selection": "", "differences": []}
    odd = {
        "label": "B",
        "gpus": len(bad),
        "usual": False,
        "differences": [change("memory/overrun")],
    }
    return {
        "format": "cufault-fleet",
        "version": 1,
        "verdict": "not_ok" if bad else "ok",
        "headline": "the headline of the fleet",
        "exit_code": 1 if bad else 0,
        "summary": {"nodes": nodes, "bad_nodes": len(bad), "gpus": nodes * gpus}
        | {"bad_gpus": len(bad)},
        "warnings": [],
        "groups": [
            group | {"label": "A", "gpus": nodes * gpus - len(bad), "usual": True},
            group | odd,
        ],
        "changes": [{"gpus": 5, "change": change("memory/null_write", regression=False)}],
        "nodes": [node(number) for number in range(nodes)],
    }


def program(ending="exited", status=0, signal=None, output="", errors=""):
    ended = {"ending": ending, "status": status, "signal": signal, "seconds": 0.3}
    return ended | {"output": output, "errors": errors}


def frame(function=None, file=None, line=None, module=None, offset=None):
    return {"function": function, "file": file, "line": line, "module": module, "offset": offset}


def site(line, class_="reported", **changes):
    rule = f"alloc:site={line:016x},nth=1,error=cudaErrorMemoryAllocation"
    return {
        "id": f"{line:016x}",
        "call": "alloc",
        "function": "cuMemAlloc_v2",
        "kernel": None,
        "bytes": 4000,
        "source": {"file": "src/prog.cu", "line": line},
        "stack": [
            frame("cudaMalloc", module="/lib/libcudart.so.13", offset=0x51F0),
            frame("main", "src/prog.cu", line, "/bin/prog", 0x1234),
        ],
        "rule": rule,
        "error": "cudaErrorMemoryAllocation",
        "code": 2,
        "sticky": False,
        "class": class_,
        "failed": class_ in ("ignored", "crashed", "hung"),
        "reason": f"the reason for {class_}",
        "program": program(output=f"the output of {line}", errors=f"the errors of {line}"),
        "replay": f"cufault inject '{rule}' -- ./prog 'an argument'",
    } | changes


def sweep(*sites, exit_code=0, reason=None, planned=None, **changes):
    classes = [each["class"] for each in sites]
    known = ("recovered", "reported", "ignored", "crashed", "hung", "not_reached")
    summary = {"exit_code": exit_code, "reason": reason, "planned": planned or len(sites)}
    options = {"jobs": 4, "timeout": 10.0, "calls": ["alloc", "launch"], "refuse": ["launch"]}
    return {
        "format": "cufault-sweep",
        "version": 1,
        "complete": True,
        "started": "2026-01-01T00:00:00Z",
        "seconds": 3.2,
        "summary": summary | {name: classes.count(name) for name in known},
        "command": ["./prog", "an argument"],
        "options": options | {"allow": ["hung"], "check": "cmp out.bin good.bin"},
        "environment": environment(runtime=None, suites=[]),
        "clean": program(output="the clean output"),
        "sites": list(sites),
    } | changes


def mixed_sweep():
    launch = {"call": "launch", "function": "cuLaunchKernel", "kernel": "scale(float*, int)"}
    return sweep(
        site(10, "reported", program=program(status=1, errors="out of memory")),
        site(11, "not_reached"),
        site(12, "crashed", program=program("signalled", None, 11), bytes=None, **launch),
        site(13, "hung", program=program("timed_out", None), failed=False),
        site(14, "ignored"),
        site(15, "recovered", source=None),
        exit_code=1,
    )


def bug(title="neg.s16, cvt.s32.s16", **changes):
    listing = "in h0 = 0x8000\nneg.s16 h1, h0;\ncvt.s32.s16 r0, h1;\nout r0\n"
    values = {"expected": "0xffff8000", "observed": "0x00008000", "unoptimised": "0xffff8000"}
    return {
        "title": title,
        "symptom": "miscompiled",
        "message": f"the message of {title}",
        "known": None,
        "known_bug": None,
        "count": 44,
        "first_program": 905,
        "instructions": 2,
        "listing": listing,
        "answer": {"thread": 0, "register": "r0"} | values,
        "file": "bugs/neg.ptx",
        "replay": "cufault fuzz --replay bugs/neg.ptx",
        "variants": [listing.replace("neg", "abs"), listing],
    } | changes


def known_bug(name, first_right=None, report="found by the fuzzer", **changes):
    versions = {"last_right": None, "first_wrong": "12.0", "last_wrong": "13.0"}
    known = {"software": "ptxas", "report": report, "first_right": first_right, "measured": None}
    return bug(known=name, known_bug=known | versions, file=None, replay=None) | changes


def fuzz(*bugs, exit_code=0, reason=None, programs=5000, replay=(), **changes):
    new_bugs = sum(each["known"] is None for each in bugs)
    limits = {"seed": 0, "seconds": 60.0, "programs": None, "jobs": 16}
    return {
        "format": "cufault-fuzz",
        "version": 1,
        "complete": True,
        "started": "2026-01-01T00:00:00Z",
        "seconds": 4.5,
        "summary": {
            "exit_code": exit_code,
            "reason": reason,
            "planned": programs,
            "programs": programs,
            "skipped": 0,
            "failed": sum(each["count"] for each in bugs),
            "results_checked": programs * 256,
            "search_seconds": 4.0 if programs and not replay else 0,
            "new_bugs": new_bugs,
            "known_bugs": len(bugs) - new_bugs,
        },
        "options": limits | {"optimised": True, "known_bugs": True, "replay": list(replay)},
        "environment": environment(),
        "compiler": {"name": "ptxas", "version": "13.0", "source": "the driver's JIT"},
        "bugs": list(bugs),
    } | changes


def mixed_fuzz():
    return fuzz(
        bug(),
        bug("bfe.u32", symptom="compile_error", answer=None, count=1, variants=[]),
        known_bug("ptxas/fixed", "13.2"),
        known_bug("ptxas/unfixed"),
        exit_code=1,
    )


def places(value, above=()):
    """The path to every member of a document, and to the first item of each list."""
    if isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value[:1]):
            yield (*above, key)
            yield from places(member, (*above, key))


def with_member(document, place, value):
    changed = parent = copy.deepcopy(document)
    for key in place[:-1]:
        parent = parent[key]
    parent[place[-1]] = value
    return changed


def with_text_appended(value, text):
    """The document with text added to every string but its format."""
    if isinstance(value, str):
        return value if value.startswith("cufault-") else value + text
    if isinstance(value, list):
        return [with_text_appended(item, text) for item in value]
    if isinstance(value, dict):
        return {name: with_text_appended(member, text) for name, member in value.items()}
    return value
