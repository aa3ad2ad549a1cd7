"""Runs one test under `cufault shake`."""

import subprocess
import tempfile
from pathlib import Path

from cufault.installation import program_path

from . import options
from .child import Invocation, basetemp_of, random_seed_of
from .keys import key_of
from .outcome import Outcome
from .process import WorkerError
from .record import NOTHING_TESTED, Record

# Each run of a shake also starts Python, and collects the test.
STARTUP_SECONDS = 120


def shake(outcome: Outcome, invocation: Invocation) -> None:
    """The test has run in the worker already, and its reports get the findings."""
    item = outcome.item
    flags = list(item.config.option.cufault_args)
    has_timeout = any(flag.startswith("--timeout") for flag in flags)
    if not has_timeout and (timeout := options.timeout_of(item)):
        flags.append(f"--timeout={timeout + STARTUP_SECONDS:f}")
    # Not --basetemp, since a finding's replay must still work once that folder has gone.
    basetemp = basetemp_of(item.config)
    variables = {"PYTEST_DEBUG_TEMPROOT": str(basetemp)} if basetemp else {}
    own_flags = [f"--cufault-only={key_of(item)}"]
    if (seed := random_seed_of(item.config)) is not None:
        own_flags.append(f"--randomly-seed={seed}")
    command = invocation.command(*own_flags)
    record = run([*flags, "--", *command], invocation.environment | variables, invocation.directory)
    if record.findings:
        outcome.fail_with("call", record.findings)
    elif record.exit_code != 0:
        outcome.leave_unchecked("shake", record.reason)
    if record.exit_code > NOTHING_TESTED:
        raise WorkerError(record.reason)


def run(arguments: list[str], environment: dict[str, str], directory: Path) -> Record:
    with tempfile.TemporaryDirectory(prefix="cufault-") as folder:
        path = Path(folder) / "record.json"
        with subprocess.Popen(
            [program_path(), "shake", f"--json={path}", *arguments],
            cwd=directory,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as cufault:
            try:
                console = cufault.communicate()[0].decode(errors="replace")
            finally:
                cufault.terminate()  # After Ctrl-C. Unlike a kill, this lets it clean up.
                cufault.wait()
        if (record := Record.read(path)) is None:
            raise WorkerError(f"cufault shake did not start:\n{console.strip()}")
        return record
