"""Names and lines of frames, from programs that are built in several ways."""

import socket
import subprocess
from pathlib import Path

import pytest
from driver_programs import DRIVER, needs_plain_shim, recorded

pytestmark = needs_plain_shim

PROGRAM = """extern "C" int cuInit(unsigned);
namespace app {
[[gnu::always_inline]] inline int inner() { return cuInit(0) + 1; }
[[gnu::noinline]] int outer(int) { return inner() + 1; }
}
int main(int count, char**) { return app::outer(count) + 1; }
"""
NAMED = [("inner", "app.cpp", 3), ("outer", "app.cpp", 4), ("main", "app.cpp", 6)]


def build(*flags):
    Path("app.cpp").write_text(PROGRAM)
    subprocess.run(["c++", *flags, "app.cpp", DRIVER, "-o", "app"], check=True)


def frames(**variables):
    done = recorded("inject", ["init"], ["./app"], **variables)
    stack = done.record["rules"][0]["firings"][0]["stack"]
    return [
        ((each["function"] or "").removeprefix("app::").split("(")[0], each["file"], each["line"])
        for each in stack
    ]


@pytest.mark.parametrize("flags", ["-g -O0", "-g -O2", "-gdwarf-4 -O2 -no-pie -gz"])
def test_an_inlined_call_is_a_frame_and_no_other_program_is_needed(flags):
    build(*flags.split())
    assert frames(PATH="") == NAMED


def test_without_debug_information_symbols_name_the_frames():
    build("-O0")
    assert frames() == [("outer", None, None), ("main", None, None)]


def test_a_separate_debug_file_is_read_only_if_it_is_local_and_matches():
    build("-g", "-O0")
    subprocess.run(["objcopy", "--only-keep-debug", "app", "app.debug"], check=True)
    subprocess.run(["objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", "app"], check=True)
    assert frames() == NAMED
    with Path("app.debug").open("ab") as file:
        file.write(b"of another build")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        assert frames(DEBUGINFOD_URLS=url, DEBUGINFOD_TIMEOUT="1")[0] == ("", None, None)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_module_that_is_gone_keeps_its_offsets_and_a_note_says_why():
    build("-O0")
    done = recorded("inject", ["init"], ["sh", "-c", "./app; rm app"])
    assert "app+0x" in done.errors
    assert "app cannot be read" in done.errors


def test_a_stripped_librarys_frame_does_not_get_the_name_of_the_symbol_before_it():
    Path("lib.cpp").write_text(
        'extern "C" int cuInit(unsigned);\n'
        "int exported() { return 1; }\n"
        "static int hidden() { return cuInit(0); }\n"
        "int entry() { return hidden(); }\n"
    )
    Path("app.cpp").write_text("int entry(); int main() { return entry(); }")
    subprocess.run(["c++", "-shared", "-fPIC", "-s", "lib.cpp", DRIVER, "-o", "lib.so"], check=True)
    link = f"-Wl,-rpath-link,{DRIVER.parent}"
    subprocess.run(["c++", "app.cpp", "./lib.so", link, "-o", "app"], check=True)
    assert [name for name, _, _ in frames()] == ["", "entry", "main"]
