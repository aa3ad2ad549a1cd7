"""Where and how a record was made."""

from cufault_report.documents.bench import Bench
from cufault_report.documents.common import Environment, Record, Suite, Xids
from cufault_report.documents.run import Run
from cufault_report.documents.sweep import Sweep
from cufault_report.text import count_of
from cufault_report.views.answers import describe_software


def describe_machine(environment: Environment) -> str:
    return _join(
        " · ",
        environment.gpu or "no GPU",
        _labelled("driver", _describe_driver(environment)),
        _labelled("runtime", environment.runtime),
        _labelled("host", environment.host),
        _labelled("device", environment.device),
    )


def caveats(record: Record) -> list[str]:
    """What a reader must know before relying on the verdict."""
    notes = []
    environment = record.environment
    if environment.driver_dir is not None:
        candidate = _join(" ", "A candidate user-mode driver", environment.libcuda)
        module = _join(" ", "The kernel module", environment.kernel_module)
        notes.append(
            f"{candidate} was tried, from {environment.driver_dir}. {module} was not under test."
        )
    if record.xids:
        notes += [
            f"Xid {seen.xid} was not expected, and occurred {count_of(seen.count, 'time')}."
            for seen in record.xids.seen
            if not seen.expected
        ]
    return notes


def facts(record: Record) -> dict[str, str]:
    """The record's description of its machine and its run, by label."""
    environment = record.environment
    everything = {
        "Started": record.started,
        "Took": None if record.seconds is None else f"{record.seconds:,.1f} s",
        "Selection": _describe_selection(record),
        "Host": environment.host,
        "GPU": environment.gpu,
        "GPU problem": environment.gpu_problem,
        "Capability": environment.compute_capability,
        "UUID": environment.uuid,
        "PCI address": environment.pci,
        "Driver": _join(", ", environment.driver, _labelled("CUDA", environment.driver_api)),
        "Kernel module": environment.kernel_module,
        "libcuda": _join(", ", environment.libcuda, environment.libcuda_path),
        "Candidate driver": environment.driver_dir,
        "Runtime": environment.runtime,
        "Compiler": environment.compiler,
        "Sanitizer": environment.compute_sanitizer,
        "Software": describe_software(environment.software),
        "cufault": environment.cufault,
        "Modes": _describe_modes(environment),
        "Xids": _describe_xids(record.xids) if record.xids else None,
        "Suites": "; ".join(map(_describe_suite, environment.suites)),
        "Settings": _describe_settings(environment.cuda_settings),
        "Hidden settings": _describe_settings(environment.neutralised_settings),
    }
    return {label: value for label, value in everything.items() if value}


def _describe_driver(environment: Environment) -> str | None:
    module = environment.kernel_module or environment.driver
    if environment.libcuda and module and environment.libcuda != module:
        return f"{environment.libcuda} over module {module}"
    return module or environment.libcuda


def _describe_selection(record: Record) -> str | None:
    match record:
        case Run(selection=cases):
            return _join(
                " ",
                *cases.globs,
                _labelled("--detector", ",".join(cases.detectors)),
                _labelled("--shard", cases.shard),
                _labelled("--max-risk", cases.max_risk),
            )
        case Bench(selection=benchmarks):
            variants = _labelled("--variant", ",".join(benchmarks.variants))
            return _join(" ", *benchmarks.globs, variants)
        case Sweep(selection=sites) if sites:
            return _join(
                " ",
                *(f"--site {selector}" for selector in sites.sites),
                *(f"--except {selector}" for selector in sites.except_),
                _labelled("--shard", sites.shard),
            )
    return None


def _describe_modes(environment: Environment) -> str:
    modes = {
        "open kernel module": environment.open_kernel_module,
        "MIG": environment.mig,
        "ECC": environment.ecc,
        "MPS": environment.mps,
        "exclusive process": environment.exclusive_process,
    }
    return ", ".join(
        f"{name} {'on' if on else 'off'}" for name, on in modes.items() if on is not None
    )


def _describe_xids(xids: Xids) -> str:
    if xids.source == "unknown":
        return "could not be read"
    seen = "; ".join(
        f"{each.xid} ({count_of(each.count, 'time')}, {'' if each.expected else 'not '}expected)"
        for each in xids.seen
    )
    return f"{seen or 'none'}, according to {xids.source}"


def _describe_suite(suite: Suite) -> str:
    return _join(", ", suite.name, _labelled("runtime", suite.runtime), suite.compiler, suite.build)


def _describe_settings(settings: dict[str, str]) -> str:
    return " ".join(f"{name}={value}" for name, value in sorted(settings.items()))


def _labelled(label: str, value: str | None) -> str | None:
    return f"{label} {value}" if value else None


def _join(separator: str, *parts: str | None) -> str:
    return separator.join(filter(None, parts))
