"""explain links two errors only if their times and hosts allow it."""

import json
from datetime import datetime, timedelta, timezone

import pytest
from explaining import CUBLAS, ILLEGAL, assert_line, explain, findings, only
from real_logs import names_of

NOW = datetime(2026, 6, 9, 14, 20, 31, tzinfo=timezone.utc)
LOST = "kernel: NVRM: Xid (PCI:0000:c1:00): 79, pid=77, GPU has fallen off the bus.\n"
OOM = "CUDA out of memory. Tried to allocate 2.00 GiB.\n"
FAILED = "CUBLAS_STATUS_EXECUTION_FAILED"


def xid(number, gpu="0000:c1:00"):
    return f"NVRM: Xid (PCI:{gpu}): {number}, pid=77"


def stamped(layout):
    return lambda time, text: f"{time:{layout}}{text}\n"


def journal_json(time, text):
    microseconds = str(int(time.timestamp() * 10**6))
    line = {"MESSAGE": text, "_HOSTNAME": "n1", "__REALTIME_TIMESTAMP": microseconds}
    return json.dumps(line) + "\n"


KERNEL_LOGS = {
    "syslog": stamped("%b %e %T n1 kernel: [ 5000.123456] "),
    "journalctl": stamped("%b %d %T n1 kernel: "),
    "short-iso": stamped("%FT%T+0000 n1 kernel: "),
    "short-full": stamped("%a %F %T UTC n1 kernel: "),
    "rsyslog": stamped("%FT%T.%f+00:00 n1.example.org kernel: "),
    "journal in JSON": journal_json,
    "dmesg -T": stamped("[%a %b %e %T %Y] "),
    "dmesg -x -T": stamped("kern  :warn  : [%a %b %e %T %Y] "),
    "dmesg in ISO": stamped("%FT%T,%f+00:00 "),
    "dmesg -H": lambda time, text: f"[{time:%b%e %R}] eth0: up\n[  +0.000012] {text}\n",
    "pdsh": stamped("n1: [%a %b %e %T %Y] "),
}

PROGRAM_LOGS = {
    "logging": stamped("%F %T,123 - train - ERROR - "),
    "bracketed": stamped("[%F %T] "),
    "glog": stamped("E%m%d %T.%f 4411 run.cc:9] "),
    "PyTorch": stamped("[rank0]:[E%-m%d %T.%f123 run.cpp:9] "),
    "vLLM": stamped("(EngineCore pid=7) ERROR %m-%d %T [core.py:9] "),
    "TensorRT": stamped("[%m/%d/%Y-%T] [TRT] [E] "),
    "Go": stamped("%Y/%m/%d %T "),
    "Docker": lambda time, text: json.dumps({"log": text, "time": f"{time:%FT%T}.5Z"}) + "\n",
    "traceback": lambda time, text: f"{time:%F %T} step 9\nTraceback:\n{text}\n",
}
logged = PROGRAM_LOGS["logging"]
syslog = KERNEL_LOGS["journalctl"]


def ago(**span):
    return NOW - timedelta(**span)


def shape(found):
    """Each finding's name, with the index of its cause or else whether it is history."""
    return [
        (name, each["echo_of"] if each["echo_of"] is not None else ["now", "old"][each["earlier"]])
        for name, each in zip(names_of(found), found, strict=True)
    ]


@pytest.fixture
def in_files(tmp_path):
    def run(*logs):
        paths = [tmp_path / f"{index}.log" for index in range(len(logs))]
        for path, log in zip(paths, logs, strict=True):
            path.write_text(log)
        return findings(b"", *paths)

    return run


PAIRS = [(kernel, "logging") for kernel in KERNEL_LOGS] + [("syslog", p) for p in PROGRAM_LOGS]


@pytest.mark.parametrize(("kernel", "program"), PAIRS)
def test_an_xid_is_the_cause_only_of_a_fault_at_its_time(kernel, program, in_files):
    fault = PROGRAM_LOGS[program](NOW, ILLEGAL.strip())
    found = in_files(KERNEL_LOGS[kernel](ago(weeks=8), xid(79)), fault)
    assert shape(found) == [("cudaErrorIllegalAddress", "now"), (79, "old")]
    assert "56 days before" in found[1]["notes"][0]
    assert "drain" not in json.dumps(found).lower()

    found = in_files(KERNEL_LOGS[kernel](ago(seconds=2), xid(79)), fault)
    assert shape(found) == [(79, "now"), ("cudaErrorIllegalAddress", 0)]
    assert (found[0]["notes"], "Drain" in found[0]["remedy"]) == ([], True)


def test_an_old_xid_is_marked_in_the_text():
    text = explain(log=syslog(ago(weeks=8), xid(79)) + syslog(NOW, xid(31, "0:07:00"))).stdout
    assert text.startswith("Xid 31")
    assert "\n\nEarlier: Xid 79: " in text
    assert "  host        n1\n" in text


def test_a_carriage_return_starts_a_line_too():
    log = syslog(ago(weeks=8), xid(79)) + syslog(NOW, ILLEGAL)
    assert shape(findings(log.replace("\n", "\r")))[1] == (79, "old")


def test_uptimes_are_compared_within_a_log(in_files):
    dmesg = f"[ 1000.000001] {xid(79)}\n[4839400.000001] {xid(31)}\n[4839400.200001] {xid(45)}\n"
    assert shape(findings(dmesg)) == [(31, "now"), (45, 0), (79, "old")]
    found = in_files(dmesg, CUBLAS)
    assert shape(found) == [(31, "now"), (45, 0), (FAILED, 0), (79, "old")]


@pytest.mark.parametrize("is_pasted", [False, True])
def test_an_xid_is_old_if_its_log_goes_on_for_weeks(is_pasted, in_files):
    logs = (f"[ 1000.000001] {xid(79)}\n[4839400.000001] eth0: up\n", ILLEGAL)
    found = findings("".join(logs)) if is_pasted else in_files(*logs)
    assert shape(found) == [("cudaErrorIllegalAddress", "now"), (79, "old")]
    assert "goes on for 56 days" in found[1]["notes"][0]


@pytest.mark.parametrize("step", [1, -1])
def test_the_order_of_pasted_logs_says_nothing_of_time(step):
    kernel = syslog(ago(hours=3), "eth0: up") + syslog(ago(hours=2), xid(79)) + syslog(NOW, "up")
    found = findings("".join([kernel, ILLEGAL][::step]))
    assert shape(found) == [(79, "now"), ("cudaErrorIllegalAddress", 0)]
    assert "no times to compare" in found[0]["notes"][0]


def test_a_gpu_that_failed_this_morning_still_needs_its_remedy():
    found = findings(syslog(ago(hours=5), xid(79)) + syslog(NOW, xid(13)))
    assert shape(found) == [(13, "now"), (79, "old")]
    assert "Drain" in found[1]["remedy"]
    found = findings(syslog(ago(hours=5), xid(79)) + syslog(NOW, xid(13, "0:07:00")))
    assert shape(found) == [(79, "now"), (13, "now")]


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ("", [(79, "now"), ("cudaErrorNoDevice", 0)]),
        ("Linux version 6.8.0", [("cudaErrorNoDevice", "now"), (79, "old")]),
    ],
)
def test_a_lost_gpu_stays_lost_until_a_reboot(after, expected, in_files):
    kernel = syslog(ago(hours=7, minutes=9), xid(79)) + syslog(ago(hours=6), after)
    assert shape(in_files(kernel, logged(NOW, "No CUDA GPUs are available"))) == expected


def test_an_xid_that_needs_no_reset_does_not_last(in_files):
    found = in_files(syslog(ago(minutes=95), xid(94)), logged(NOW, "CUDA error 999"))
    assert shape(found) == [("cudaErrorUnknown", "now"), (94, "old")]


def test_a_reboot_ends_an_incident():
    log = syslog(ago(minutes=4), xid(79)) + "-- Boot 5f1c --\n" + syslog(NOW, xid(45))
    assert shape(findings(log)) == [(45, "now"), (79, "old")]


def test_a_journal_may_be_printed_in_reverse():
    log = syslog(NOW, xid(31)) + "-- Boot 5f1c --\n" + syslog(ago(weeks=8), xid(79))
    assert shape(findings(log)) == [(31, "now"), (79, "old")]


def test_a_year_is_inferred_across_new_year(in_files):
    fault = logged(datetime(2027, 1, 1, 0, 0, 1, tzinfo=timezone.utc), ILLEGAL)
    assert shape(in_files(f"Dec 31 23:59:59 n1 {LOST}", fault))[0] == (79, "now")
    assert shape(in_files(f"Nov  6 23:59:59 n1 {LOST}", fault))[1] == (79, "old")


def test_time_zones_are_used_or_else_inferred(in_files):
    fault = f"2026-06-09T14:20:31Z {ILLEGAL}"
    assert in_files(f"2026-06-09T07:20:30-07:00 n1 {LOST}", fault)[0]["xid"] == 79
    assert in_files(f"2026-06-09T14:20:30+07:00 n1 {LOST}", fault)[1]["earlier"]
    cause, _ = in_files(f"Jun 09 07:20:30 n1 {LOST}", fault)
    assert "exactly 7 h" in cause["notes"][0]
    _, old = in_files(f"Jun 09 07:41:30 n1 {LOST}", fault)
    assert "unless the two logs are in different time zones" in old["notes"][0]


def test_a_date_in_a_sentence_is_not_the_time_of_the_log(in_files):
    program = "the token expires on 2027-03-01 00:00:00\nloss [0.125] \n" + ILLEGAL
    assert shape(in_files(syslog(NOW, xid(79)), program))[0] == (79, "now")


@pytest.mark.parametrize("program", [*PROGRAM_LOGS, "time of day"])
def test_an_allocation_failure_that_was_survived_is_not_the_cause(program):
    write = PROGRAM_LOGS.get(program, stamped("[%T] "))
    steps = write(ago(hours=4, minutes=59), "step") + write(NOW, CUBLAS.strip())
    found = findings(write(ago(hours=5), OOM.strip()) + steps)
    assert shape(found) == [(FAILED, "now"), ("cudaErrorMemoryAllocation", "old")]
    found = findings(write(ago(seconds=1), OOM.strip()) + write(NOW, CUBLAS.strip()))
    assert shape(found) == [("cudaErrorMemoryAllocation", "now"), (FAILED, 0)]


def test_without_times_the_lines_between_tell_that_it_was_survived():
    found = findings(OOM + "step\n" * 1000 + CUBLAS)
    assert shape(found) == [(FAILED, "now"), ("cudaErrorMemoryAllocation", "old")]
    assert shape(findings(ILLEGAL + "frame\n" * 1000 + CUBLAS))[1] == (FAILED, 0)


def test_a_traceback_may_come_long_after_the_last_timestamp():
    log = logged(ago(hours=9), "starting") + assert_line() + logged(NOW, CUBLAS)
    assert shape(findings(log)) == [("cudaErrorAssert", "now"), (FAILED, 0)]


def test_an_error_that_keeps_coming_back_is_listed_twice_at_most():
    log = "".join(logged(ago(hours=hours), OOM) for hours in range(50, -1, -1))
    found = findings(log + logged(NOW, CUBLAS))
    oom = "cudaErrorMemoryAllocation"
    assert shape(found) == [(oom, "now"), (FAILED, 0), (oom, "old")]
    assert [each["count"] for each in found] == [1, 1, 50]


def test_rotated_logs_may_come_newest_first(in_files):
    found = in_files(*(syslog(ago(weeks=weeks), xid(79)) for weeks in range(7)))
    assert [(each["count"], each["earlier"]) for each in found] == [(1, False), (6, True)]
    assert found[0]["first"]["log"].endswith("0.log")


@pytest.mark.parametrize(
    "prefix",
    [
        "Jun  9 14:20:31 {} kernel: ",
        "2026-06-09T14:20:31+0000 {}.example.org kernel: [ 91.500000] ",
        "{}: [   91.500000] ",
        "{}: ",
    ],
)
def test_each_host_has_its_own_xids(prefix):
    lines = [("n1", 79), ("n2", 79), ("n3", 45), ("n2", 154)]
    found = findings("".join(f"{prefix.format(host)}{xid(number)}\n" for host, number in lines))
    assert shape(found) == [(79, "now"), (79, "now"), (154, 1), (45, "now")]
    assert [each["hosts"] for each in found] == [["n1"], ["n2"], ["n2"], ["n3"]]


def test_two_kernel_logs_without_hosts_are_of_two_machines(in_files):
    found = in_files(xid(79), f"{xid(45)}\n{xid(79, '0:07:00')}")
    assert shape(found) == [(79, "now"), (45, "now"), (79, "now")]


@pytest.mark.parametrize(("host", "cause"), [("n1", 0), ("n2", None)])
def test_a_programs_error_follows_only_its_own_hosts_xid(host, cause):
    found = findings(syslog(NOW, xid(79)) + f"{NOW:%b %d %T} {host} python[41]: {ILLEGAL}")
    assert [each["echo_of"] for each in found] == [None, cause]


@pytest.mark.parametrize("prefix", ["RuntimeError: ", "2026-06-09 14:20:31 ERROR worker[3]: "])
def test_other_words_are_no_hosts(prefix):
    assert only(f"{prefix}CUDA error 700")["hosts"] == []


def test_no_xid_is_lost_among_very_many_hosts():
    log = "".join(f"n{host}: {xid(13)}\n" for host in range(700)) + f"last: {xid(79)}\n"
    found = findings(log)
    assert sum(each["count"] for each in found) == 701
    assert (found[-1]["xid"], found[-1]["hosts"]) == (79, ["last"])
