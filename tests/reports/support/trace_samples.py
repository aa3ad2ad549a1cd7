"""Records of `trace` and `shake`, and the diff of two traces."""

from report_samples import change, diff, environment, frame, program


def place(line):
    return {
        "source": {"file": "src/prog.cu", "line": line},
        "stack": [frame("main", "src/prog.cu", line, "/bin/prog", 0x1234)],
    }


def finding(tool, kind, **details):
    return {
        "tool": tool,
        "kind": kind,
        "message": f"the message of {kind}",
        "failed": True,
        "kernel": "scale(float*, int)",
        "details": [{"label": label, "text": text} for label, text in details.items()],
        "stack_label": "launched",
        "other_stacks": [{"label": "allocated"} | place(5)],
    } | place(12)


def tool_record(tool, findings, **counts):
    return {
        "format": f"cufault-{tool}",
        "version": 1,
        "complete": True,
        "started": "2026-01-01T00:00:00Z",
        "seconds": 3.2,
        "summary": {"exit_code": 1 if findings else 0, "reason": None} | counts,
        "command": ["./prog", "an argument"],
        "environment": environment(runtime=None, suites=[]),
        "program": program(),
        "other_tools": [],
        "findings": findings,
    }


def trace(operations=2):
    def trace_site(number, kind, kernel):
        names = {"kind": kind, "function": "cuCall", "kernel": kernel, "library": "prog"}
        return {"number": number, "id": f"{number:016x}"} | names | place(number)

    allocation, launch = f"{1:016x}", f"{2:016x}"
    pair = {"site": launch, "allocation": allocation}
    noise = {"workspaces": [allocation], "varying": [pair], "unordered": [pair]}
    return tool_record("trace", [], planned=operations, checksums=operations, results=1) | {
        "options": {"runs": 2, "nan": "auto", "isolation": True},
        "runs": 2,
        "first_varying": None,
        "noise": noise | {"reordered": [launch]},
        "sites": [trace_site(1, "alloc", None), trace_site(2, "launch", "scale")],
        "operations": ["2 1 971d80ab 1:1:nh:1:64:7e4765656a374 2:1:"] * operations,
    }


def shake():
    def shaken(perturbation, outcome):
        named = {"perturbation": perturbation, "description": f"the change of {perturbation}"}
        return named | {"seed": f"{0x12:016x}", "outcome": outcome, "seconds": 0.25}

    runs = [
        shaken("none", "4 operations, 1 result"),
        shaken("fills", "same"),
        shaken("hold", "a result changed"),
    ]
    details = {"fix": "Wait for it.", "proof": "a result changed", "replay": "cufault shake --seed"}
    found = finding("shake", "missing_synchronisation", **details)
    options = {"max_runs": 30, "seed": None, "nan": None, "ignore": [f"{7:016x}"]}
    return tool_record("shake", [found], planned=len(runs), results=1) | {
        "options": options | {"isolation": True},
        "coverage": {"operations": 4, "results": 1, "unordered_pairs": 3, "reversed_pairs": 2},
        "runs": runs,
    }


def trace_diff(operations=6400, operation=3250, timeline=(0,) * 32 + (50,) + (100,) * 31):
    found = finding("trace", "difference", choice="another kernel was chosen:\nold a\nnew b")
    side = "new" if operation < operations else "old"
    flags = {"inputs_equal": True, "other_kernel": True, "reaches_host": True}
    difference = {"operation": operation, "side": side, "finding": found} | flags
    return diff("changed") | {
        "compares": "cufault-trace",
        "compared": operations,
        "left_out": 0,
        "changes": [change("scale", regression=False)],
        "trace": {"operations": operations, "timeline": list(timeline), "difference": difference},
    }
