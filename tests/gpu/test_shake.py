"""shake and trace over the real driver. bench/shake/trials.py has the framework programs."""

import json

import pytest
from programs import SUITES, environment, execute
from real_driver_programs import run_under

PROGRAMS = SUITES.parents[1] / "bench/shake_programs"


@pytest.mark.parametrize("name", ["chunks", "forked_graph", "polling"])
def test_a_right_program_raises_no_alarm(cufault, name):
    done = run_under(cufault, "shake", "--", PROGRAMS, name)
    assert (done.exit_code, done.record["findings"]) == (0, [])


def test_a_single_block_finds_the_pattern_in_shared_memory(cufault):
    done = run_under(cufault, "shake", "--", PROGRAMS, "uninitialised_shared")
    (finding,) = done.record["findings"]
    assert (done.exit_code, "reads shared memory" in finding["message"]) == (1, True)


@pytest.mark.parametrize("bit", [0, 1_000_003, 8 * 4 * 2**16 - 1])
def test_a_bit_anywhere_in_a_buffer_is_traced_to_its_launch(cufault, bit):
    rule = f"--inject=launch:kernel=mix,nth=500,flip,at={bit}"
    for words in (["--json=a.json"], ["--json=b.json", rule]):
        command = (cufault, "trace", "--runs=1", *words, "--", PROGRAMS, "thousand_launches")
        assert execute(*command, env=environment()).returncode == 0
    diff = json.loads(execute(cufault, "diff", "--json=-", "a.json", "b.json").stdout)
    assert "launch 500 of mix" in diff["headline"]
