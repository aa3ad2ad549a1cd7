"""The drills. Each injects failures into the service, and records which checks held."""

import json
import os
import signal
import statistics
import struct
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from batches import poisoned_batch, random_batch
from checks import Drill
from service import TIMEOUT, Event, Service, time_of

BATCHES = 10_000
MIN_STICKY_FAULTS = 20
MIN_REFUSED_ALLOCATIONS = 100
MAX_SHARE_OF_RESTART = 1 / 5


def real_faults(count: int, spacing: int) -> list[str]:
    """Rules for that many kernels that really fault, an illegal address and an assert by turns."""
    effects = ["illegal-address", "assert"]
    return [
        f"launch:kernel=*gather_slices*,nth={(index + 1) * spacing},{effects[index % 2]}"
        for index in range(count)
    ]


def errors_in_batches(service: Service, error_class: str) -> list[Event]:
    return [
        event
        for event in service.of_kind("error")
        if "batch" in event and event["cuda"]["class"] == error_class
    ]


def recovery_seconds(service: Service, faults: Sequence[Event]) -> list[float]:
    """From each error's return in the worker to the client's reading of that batch's answer."""
    return [service.exchanges[each["batch"] - 1].answered - time_of(each) for each in faults]


def tiers_of(service: Service, faults: Sequence[Event]) -> set[str | None]:
    tiers = {event["batch"]: event["tier"] for event in service.of_kind("recovered")}
    return {tiers.get(fault["batch"]) for fault in faults}


def check_context(drill: Drill, service: Service, faults: Sequence[Event]) -> None:
    drill.check(
        "each fault names the operation that caused it",
        all(
            "embed" in [cuda["operation"], *(each["name"] for each in cuda["in_flight"])]
            for cuda in (fault["cuda"] for fault in faults)
        ),
    )
    folders = [Path(event["path"]) for event in service.of_kind("snapshot")]
    snapshots = [json.loads((folder / "snapshot.json").read_text()) for folder in folders]
    drill.check(
        "snapshots of both classes are whole, and stop only at their limit",
        {each["cuda"]["class"] for each in snapshots} == {"transient", "sticky"}
        and all(each["complete"] for each in snapshots)
        and any((folder / "tokens.npy").exists() for folder in folders)
        and all("already has" in event["message"] for event in service.of_kind("snapshot_failed")),
    )


def spread(seconds: Sequence[float]) -> dict[str, float]:
    return {
        "count": len(seconds),
        "least": min(seconds, default=0),
        "median": statistics.median(seconds or [0]),
        "most": max(seconds, default=0),
    }


def ask_with_all_workers(drill: Drill, service: Service, count: int, workers: int) -> None:
    """Faults in a real service are far apart, so after one this waits for the new standby."""
    for _ in range(count):
        events_before = len(service.events)
        service.ask(random_batch(drill.rng))
        if len(service.events) > events_before:
            service.wait_for_workers(workers)


def endurance(drill: Drill) -> None:
    """Sticky faults, refused allocations, a killed worker, a poisoned batch, cold restarts."""
    # 2.6% of these batches meet an error, and the breaker has a drill of its own.
    lenient = "--error-rate=0.05"
    with drill.start("standby", [*real_faults(24, 400), "alloc:p=0.004"], lenient) as service:
        service.wait_for_workers(2)
        ask_with_all_workers(drill, service, 3100, workers=2)
        idle = service.ready_workers()[0]
        os.kill(idle, signal.SIGKILL)
        service.wait_for("the worker_lost event", lambda: idle not in service.ready_workers())
        ask_with_all_workers(drill, service, 10, workers=1)
        service.wait_for_workers(2)
        ask_with_all_workers(drill, service, 3000, workers=2)
        service.ask(poisoned_batch(drill.rng))
        poisoned = len(service.exchanges)
        service.wait_for_workers(2)
        ask_with_all_workers(drill, service, BATCHES - poisoned + 1, workers=2)
    with drill.start("cold", real_faults(10, 20), lenient, "--standbys=0") as cold:
        ask_with_all_workers(drill, cold, 220, workers=1)

    outcomes = drill.check_answers(service, [poisoned])
    drill.check_answers(cold)
    faults = [each for each in errors_in_batches(service, "sticky") if each["batch"] != poisoned]
    refusals = errors_in_batches(service, "transient")
    warm = spread(recovery_seconds(service, faults))
    cold_faults = errors_in_batches(cold, "sticky")
    restarts = spread(recovery_seconds(cold, cold_faults))
    starts = spread([event["seconds"] for event in cold.of_kind("worker_ready")])
    failed_batches = {event.get("batch") for event in service.of_kind("error")}
    drill.figures = {
        "batches": dict(outcomes),
        "sticky_faults": dict(Counter(each["cuda"]["error"] for each in faults)),
        "refused_allocations": dict(Counter(each["cuda"]["error"] for each in refusals)),
        "recoveries": dict(Counter(each["tier"] for each in service.of_kind("recovered"))),
        "seconds_with_standby": warm,
        "seconds_by_cold_restart": restarts,
        "seconds_to_start_a_worker": starts,
        "seconds_of_a_snapshot": spread([each["seconds"] for each in service.of_kind("snapshot")]),
        "seconds_of_a_healthy_batch": spread(
            [
                each.answered - each.sent
                for number, each in enumerate(service.exchanges, 1)
                if number not in failed_batches
            ]
        ),
    }
    drill.check("at least 20 batches met a sticky fault", len(faults) >= MIN_STICKY_FAULTS)
    drill.check("at least 100 allocations were refused", len(refusals) >= MIN_REFUSED_ALLOCATIONS)
    drill.check(
        "the killed worker is the only one that was lost",
        [event["pid"] for event in service.of_kind("worker_lost")] == [idle],
    )
    drill.check("the breaker stayed closed", not service.of_kind("breaker_opened"))
    check_context(drill, service, faults)
    drill.check(
        "each timed fault used the tier that it is timed for",
        tiers_of(service, faults) == {"standby"} and tiers_of(cold, cold_faults) == {"restart"},
    )
    drill.check(
        "a standby recovers in at most a fifth of a cold restart's time, and of its start alone",
        0 < warm["median"] <= min(restarts["median"], starts["median"]) * MAX_SHARE_OF_RESTART,
    )


def ask_until_closed(drill: Drill, service: Service, times: int) -> None:
    deadline = time.monotonic() + TIMEOUT
    while len(service.of_kind("breaker_closed")) < times and time.monotonic() < deadline:
        if service.ask(random_batch(drill.rng)).outcome == "cpu":
            time.sleep(0.01)


def check_breaker(drill: Drill, service: Service, times: int, cause: str) -> None:
    drill.figures = {"batches": dict(drill.check_answers(service))}
    opened = service.of_kind("breaker_opened")
    drill.check(
        f"the breaker opens, and says: {cause}",
        len(opened) == times and all(cause in event["message"] for event in opened),
    )
    drill.check("the CPU answers meanwhile", any(e.outcome == "cpu" for e in service.exchanges))
    drill.check(
        "a healthy probe closes it, and the GPU answers again",
        len(service.of_kind("breaker_closed")) == times and service.exchanges[-1].outcome == "gpu",
    )


def error_rate(drill: Drill) -> None:
    """Refused allocations, until the breaker has opened and closed twice at its default rate."""
    with drill.start("service", ["alloc:p=0.002"], "--cooldown=1") as service:
        ask_until_closed(drill, service, 2)
    check_breaker(drill, service, 2, "11 of the last 10000 batches")


def hardware(drill: Drill) -> None:
    """An injected ECC error, which must open the breaker at once."""
    with drill.start("service", ["sync:nth=500,error=ecc"], "--cooldown=1") as service:
        service.wait_for_workers(2)
        ask_until_closed(drill, service, 1)
    check_breaker(drill, service, 1, "cudaErrorECCUncorrectable")


def soft_checks(drill: Drill) -> None:
    """A poisoned batch under soft checks, which must cost no worker."""
    with drill.start("service", [], "--soft-checks") as service:
        service.wait_for_workers(2)
        for make in (random_batch, poisoned_batch, random_batch):
            service.ask(make(drill.rng))
    drill.figures = {"batches": dict(drill.check_answers(service, [2]))}
    drill.check("its reason names the token", "4096 is outside" in service.exchanges[1].text)
    drill.check("it cost no worker", len(service.ready_workers()) == len(service.events) - 1)


def is_whole_elf(file: bytes) -> bool:
    """Whether it holds its table of sections, which the driver writes last."""
    start, entry_size, entries = struct.unpack_from("<40xQ10xHH", file.ljust(64))
    return file.startswith(b"\x7fELF") and bool(start + entry_size * entries <= len(file))


def core_dump(drill: Drill) -> None:
    """A real fault in a worker that is set to leave a GPU core dump."""
    flag = f"--core-dumps={drill.folder / 'dumps'}"
    with drill.start("service", real_faults(1, 10), flag) as service:
        service.wait_for_workers(2)
        ask_with_all_workers(drill, service, 20, workers=2)
    outcomes = drill.check_answers(service)
    events = service.of_kind("core_dump")
    dumps = [Path(event["path"]).read_bytes() for event in events]
    drill.figures = {
        "batches": dict(outcomes),
        "bytes_of_a_dump": spread([len(dump) for dump in dumps]),
        "seconds_of_its_batch": spread([max(e.answered - e.sent for e in service.exchanges)]),
    }
    drill.check("there is one dump, and it is whole", len(dumps) == 1 and is_whole_elf(dumps[0]))
    drill.check(
        "the standby answers its batch",
        [each["tier"] for each in service.of_kind("recovered")] == ["standby"],
    )


def no_gpu(drill: Drill) -> None:
    """No worker can start, so the CPU answers."""
    command = ["env", "CUDA_VISIBLE_DEVICES=", drill.program]
    with Service(command, drill.folder / "service") as service:
        for make in (*[random_batch] * 50, poisoned_batch):
            service.ask(make(drill.rng))
    outcomes = drill.check_answers(service, [len(service.exchanges)])
    drill.figures = {"batches": dict(outcomes)}
    drill.check("the CPU answers", "gpu" not in outcomes)
    drill.check("the breaker is open", service.metric("cufault_breaker_open") == 1)


DRILLS: dict[str, Callable[[Drill], None]] = {
    each.__name__: each
    for each in (no_gpu, soft_checks, hardware, error_rate, core_dump, endurance)
}
