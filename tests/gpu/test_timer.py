"""The timer, against kernels whose length is known."""

import pytest
from programs import PACKAGE, SUITES, bench, environment, families


@pytest.fixture(scope="module")
def bench_on_gpu(cufault):
    # The node may lack Google Benchmark, which the tarball has.
    env = environment(LD_LIBRARY_PATH=str(cufault.parents[1] / "libexec/cufault"))
    return lambda *arguments: bench(*arguments, program=cufault, env=env)


@pytest.fixture(scope="module")
def known(bench_on_gpu):
    return lambda *arguments: bench_on_gpu(
        "--suite", SUITES / "bench_verdicts", "--processes", 2, *arguments
    )


def test_each_broken_benchmark_gets_its_status(known):
    done = known("--samples", 8)
    assert len(done.statuses) == 9
    assert done.statuses == families(done.statuses), done.console
    assert done.exit_code == 1
    assert "queues nothing on bench.stream()" in done.console


def test_the_gate_tells_a_tenth_more_work_from_none(known):
    gate = ("--gate", "other", "--max-overhead", 4)
    same, longer = known("measured/same", *gate), known("measured/a_tenth_longer", *gate)
    assert (same.exit_code, longer.exit_code) == (0, 1), same.console + longer.console
    assert longer.result("other")["overhead_percent"]["high"] < 11
    assert known("measured/forgotten_stream", *gate).result("other")["overhead_percent"]["low"] > 4
    assert same.result("blocking")["overhead_microseconds"]["low"] > 0
    assert same.result("other")["resources"]["kernels"] == 1


def test_the_example_measures_its_three_variants(bench_on_gpu):
    done = bench_on_gpu("--suite", PACKAGE / "lookup_bench")
    assert done.statuses == {"look_up/16M": "measured"}, done.console
    assert 0 < done.result("reporting")["share_of_copy_rate"] < 1.2


def test_the_installed_benchmarks_need_nothing_of_the_node(cufault):
    arguments = ("pipeline", "--variant", "soft", "--samples", 8, "--processes", 1)
    done = bench(*arguments, program=cufault, env=environment())
    assert list(done.statuses.values()) == ["measured"] * 6, done.console
