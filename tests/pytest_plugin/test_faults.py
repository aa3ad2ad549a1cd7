"""Under --cufault, a fault, a crash or a hang fails its own test and no other."""

from fake_plugin_runs import events, run_suite
from plugin_runs import XDIST, line_of

THREE_FAULTS = """
    def test_first(): gpu.work()
    def test_waits():
        gpu.poke()
        gpu.sync()  # waits
    def test_second(): gpu.work()
    def test_never_waits():
        gpu.work()
        gpu.poke()  # launches
        gpu.launch("idle")
    def test_third(): gpu.work()
    def test_asserts(): gpu.fail_assert()
    def test_last(): gpu.work()
"""
THREE_FAILURES = dict.fromkeys(["test_waits", "test_never_waits", "test_asserts"], "failure")


def test_without_the_flag_one_fault_fails_the_rest():
    assert len(run_suite(THREE_FAULTS).problems) == 6


def test_each_fault_fails_its_test_with_the_error_the_kernel_and_the_launch():
    run = run_suite(THREE_FAULTS, "--cufault", "test_suite.py")
    assert (run.exit_code, run.problems, len(run.outcomes)) == (1, THREE_FAILURES, 7)
    for name in ("test_waits", "test_never_waits"):
        assert run.message(name).startswith("cudaErrorIllegalAddress in poke")
        assert f"FAILED test_suite.py::{name} - cudaErrorIllegalAddress in poke" in run.console
    assert line_of("waits") in run.text("test_waits")
    assert "RuntimeError: CUDA error 700" in run.text("test_waits")
    assert f"test_never_waits at {line_of('launches')}" in run.text("test_never_waits")
    assert run.message("test_asserts") == "cudaErrorAssert in cufault_assert at /src/helper.cuh:7"
    assert "cufault: 7 of 7 tests used the GPU, and 3 broke a worker" in run.console
    assert run.console.count("test session starts") == 1


def test_an_assert_without_line_information_is_placed_by_what_the_driver_prints():
    run = run_suite("def test_a(): gpu.fail_assert()", "--cufault", FAKE_NO_LINES="1")
    expected = "cudaErrorAssert in cufault_assert: fake.cu:7: Assertion `fake` failed"
    assert (run.outcomes, run.message("test_a")) == ({"test_a": "failure"}, expected)


def test_xdist_gives_the_same_failures():
    source = THREE_FAULTS + "\n    def test_id(worker_id): assert worker_id.startswith('gw')"
    run = run_suite(source, "--cufault", *XDIST)
    assert (run.exit_code, run.problems, len(run.outcomes)) == (1, THREE_FAILURES, 8)
    assert run.message("test_never_waits").startswith("cudaErrorIllegalAddress in poke")
    assert "8 tests used the GPU, and 3 broke a worker" in run.console


def test_without_core_dumps_only_the_tests_own_kernels_are_suspects():
    source = """
        def test_first(): gpu.launch("earlier")
        def test_faulty(): gpu.poke(); gpu.launch("idle")
    """
    run = run_suite(source, "--cufault", FAKE_CORE_DUMPS="0")
    assert run.message("test_faulty") == "cudaErrorIllegalAddress in one of idle, poke"


def test_the_check_makes_no_context_and_covers_each_that_there_is():
    source = """
        def test_first(): gpu.call("cuInit", 0)
        def test_no_context(): assert "nvidia-uvm" not in open("/proc/self/maps").read()
        def test_other_device():
            gpu.use(1)
            gpu.poke()
            gpu.use(0)
    """
    run = run_suite(source, "--cufault", FAKE_DEVICES="2")
    assert run.problems == {"test_other_device": "failure"}


def test_shared_fixtures_are_torn_down_and_set_up_again_only_after_a_fault():
    source = """
        @pytest.fixture(scope="session", autouse=True)
        def shared():
            gpu.note("up")
            yield
            gpu.note("down")
            gpu.sync()
        @pytest.fixture
        def waits():
            yield
            gpu.sync()
        def test_a(): gpu.note("a"); gpu.work()
        def test_b(): gpu.note("b"); assert False
        def test_c(waits): gpu.note("c"); gpu.poke()
        def test_d(): gpu.note("d"); gpu.work()
    """
    run = run_suite(source, "--cufault")
    assert run.problems == {"test_b": "failure", "test_c": "failure"}
    assert events() == ["up 1", "a 1", "b 1", "c 1", "down 1", "up 2", "d 2", "down 2"]
    assert "Follow-on error at teardown" in run.console


def test_a_fault_of_a_fixture_is_an_error_and_a_shared_one_faults_once():
    source = """
        @pytest.fixture(scope="module", params=["bad", "good"])
        def shared(request):
            gpu.note(request.param)
            if request.param == "bad":
                gpu.poke()
        @pytest.fixture
        def at_teardown():
            yield
            gpu.poke()
        def test_a(shared): gpu.work()
        def test_b(shared): gpu.work()
        def test_c(at_teardown): gpu.work()
        def test_d(): gpu.work()
    """
    run = run_suite(source, "--cufault")
    assert run.problems == dict.fromkeys(["test_a[bad]", "test_b[bad]", "test_c"], "error")
    assert all("cudaErrorIllegalAddress in poke" in run.message(name) for name in run.problems)
    assert "teardown" in run.message("test_c")
    assert events() == ["bad 1", "good 2"]


def test_a_skip_or_a_caught_error_hides_no_fault_but_xfail_accepts_one():
    source = """
        import unittest
        def test_skips(): gpu.poke(); pytest.skip("later")
        class TestCase(unittest.TestCase):
            def test_catches(self):
                gpu.poke()
                self.assertRaises(RuntimeError, gpu.sync)
        @pytest.mark.xfail(strict=True)
        def test_known(): gpu.poke()
        def test_last(): gpu.work()
    """
    run = run_suite(source, "--cufault")
    expected = {"test_skips": "failure", "test_catches": "failure", "test_known": "skipped"}
    assert run.problems == expected


def test_a_crash_has_its_signal_its_stack_and_its_output():
    source = """
        import ctypes
        @pytest.fixture
        def aborts():
            yield
            os.abort()
        def test_segfault():
            print("last words")
            ctypes.string_at(0)  # crashes
        def test_abort(aborts): pass
        def test_exit(): os._exit(0)
        def test_last(): gpu.work()
    """
    run = run_suite(source, "--cufault")
    expected = {"test_segfault": "failure", "test_abort": "error", "test_exit": "failure"}
    assert (run.problems, len(run.outcomes)) == (expected, 4)
    assert run.message("test_segfault") == "the worker was killed by SIGSEGV"
    assert f"line {line_of('crashes').split(':')[1]} in test_segfault" in run.text("test_segfault")
    assert "pluggy" not in run.text("test_segfault")
    assert "Captured stdout call" in run.console
    assert "\nlast words\n" in run.console
    assert "SIGABRT" in run.message("test_abort")
    assert run.message("test_exit") == "the worker exited with status 0"


def test_a_crash_at_exit_is_no_pass():
    run = run_suite("import atexit\ndef test_a(): atexit.register(os.abort)", "--cufault")
    assert run.exit_code == 1
    assert "after its last test, the worker was killed by SIGABRT" in run.message("test_a")


def test_a_hang_of_the_host_or_of_a_kernel_ends_at_the_deadline():
    source = """
        @pytest.fixture
        def noted():
            yield
            gpu.note("down")
        def test_sleeps(noted):
            time.sleep(600)  # sleeps
        def test_kernel(): gpu.launch("endless")
        def test_last(): gpu.work()
    """
    run = run_suite(source, "--cufault", "--cufault-timeout=2", FAKE_ENDLESS_KERNEL="endless")
    assert run.problems == {"test_sleeps": "failure", "test_kernel": "failure"}
    assert all("deadline of 2 s" in run.message(name) for name in run.problems)
    assert line_of("sleeps") in run.text("test_sleeps")
    assert "most recent call first" in run.text("test_kernel")
    assert events() == ["down 1"]


def test_a_capture_may_span_a_test_but_not_outlive_it():
    source = """
        def begin():
            gpu.use()
            gpu.call("cuStreamBeginCapture_v2", stream := gpu.make("cuStreamCreate", 0), 0)
            return stream
        @pytest.fixture
        def stream():
            yield (stream := begin())
            gpu.call("cuStreamEndCapture", stream, gpu.byref(gpu.c_void_p()))
        def test_spans(stream): gpu.launch("cufault_assert", stream=stream)
        def test_leaves(): begin()
        def test_last(): gpu.work()
    """
    run = run_suite(source, "--cufault")
    assert run.problems == {"test_leaves": "error"}
    assert "left a stream capture open" in run.message("test_leaves")


def test_the_fault_of_a_child_process_is_the_tests_own_business():
    source = """
        import subprocess, sys
        def test_child():
            script = "import fake_gpu as gpu; gpu.fail_assert(); gpu.sync()"
            assert subprocess.run([sys.executable, "-c", script]).returncode == 1
        def test_own(): gpu.poke()
    """
    run = run_suite(source, "--cufault")
    assert run.problems == {"test_own": "failure"}
    assert "cudaErrorAssert" not in run.text("test_own")
