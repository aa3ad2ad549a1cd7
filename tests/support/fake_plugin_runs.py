"""The same as plugin_runs.py, over the fake driver and with fake_gpu.py."""

from pathlib import Path

from driver_programs import with_driver
from plugin_runs import run_pytest, with_plugin, write_suite
from programs import CUFAULT


def fake_environment(**variables):
    return (
        with_plugin(with_driver(FAKE_CORE_DUMPS="1", TMPDIR=str(Path.cwd())), CUFAULT) | variables
    )


def run_suite(source, *arguments, **variables):
    write_suite(source)
    return run_pytest(fake_environment(**variables), *arguments)


def events():
    """What fake_gpu.note() wrote, with the processes numbered from 1 as they appear."""
    numbers = {}
    lines = (line.split() for line in Path("events").read_text().splitlines())
    return [f"{event} {numbers.setdefault(pid, len(numbers) + 1)}" for event, pid in lines]
