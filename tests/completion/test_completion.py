"""Tab in real shells, and the answers behind it."""

import os
import re
import shutil
from pathlib import Path

import pytest
from catalogue import cases
from programs import CUFAULT, SOURCE, execute, without_gpu
from terminal import Terminal

LOAD = {
    "bash": "source <(cufault completion bash)",
    "zsh": "source <(cufault completion zsh)",
    "fish": "cufault completion fish | source",
}
TYPED = {
    "cufault swe\t": ["sweep"],
    "cufault run --max-ri\tqu\t": ["run", "--max-risk", "quiet"],
    "cufault run --detector=plain,blo\t": ["run", "--detector=plain,blocking"],
    "cufault show labels/one_bas\t": ["show", "labels/one_based"],
    "cufault explain a\t": ["explain", "a long name.log"],
    "cufault explain a\\ lo\t": ["explain", "a long name.log"],
    "cufault show 'memory/null_w\t": ["show", "memory/null_write"],
    "cufault bench --suite plat\t": ["bench", "--suite", "platform"],
    "cufault bench --suite res\t": ["bench", "--suite", "results.json"],
    "cufault run --json=res\t": ["run", "--json=results.json"],
    "cufault run --driver-dir r\t": ["run", "--driver-dir", "r595/"],
    "cufault run --timeout res\t": ["run", "--timeout", "res"],
    "cufault bench --google-j\tres\t": ["bench", "--google-json", "results.json"],
    "cufault sweep --resu\t--sit\tres\t": ["sweep", "--resume", "--site", "res"],
    "cufault sweep -- cufau\tres\t": ["sweep", "--", "cufault", "results.json"],
}


def offered(*words):
    done = execute(CUFAULT, "__complete", *words)
    assert done.returncode == 0, done.stderr
    shell_adds, *lines = done.stdout.splitlines()
    return shell_adds, [line.split("\t")[0] for line in lines]


@pytest.fixture
def open_terminal():
    Path("r595").mkdir()
    for name in ("a long name.log", "results.json"):
        Path(name).touch()
    opened = []

    def open_one(shell):
        if not shutil.which(shell):
            assert "CI" not in os.environ, f"there is no {shell}"
            pytest.skip(f"there is no {shell}")
        opened.append(Terminal(shell, without_gpu(PATH=f"{CUFAULT.parent}:/usr/bin:/bin")))
        return opened[-1]

    yield open_one
    for terminal in opened:
        terminal.close()


@pytest.mark.parametrize("shell", LOAD)
def test_tab_completes_the_line(open_terminal, shell):
    terminal = open_terminal(shell)
    terminal.enter(LOAD[shell])
    # Zsh takes a folder's slash back at the next key.
    completed = {
        keys: [word.rstrip("/") for word in terminal.completed(keys)[1:]] for keys in TYPED
    }
    assert completed == {
        keys: [word.rstrip("/") for word in words] for keys, words in TYPED.items()
    }


def test_zsh_loads_the_installed_file_at_the_first_tab(open_terminal):
    terminal = open_terminal("zsh")
    terminal.enter(f"fpath+=('{SOURCE}/harness/cli/shells'); compinit -uD")
    assert terminal.completed("cufault swe\t") == ["cufault", "sweep"]


def test_every_command_and_flag_of_the_help_is_offered():
    commands = re.findall(r"(?m)^  (\w+)  ", execute(CUFAULT, "--help").stdout)
    assert offered("")[1] == commands
    assert len(commands) > 10
    for command in commands:
        text = execute(CUFAULT, command, "--help").stdout
        assert "Example" in text
        assert offered(command, "--")[1] == re.findall(r"(?m)^  (?:-\w,)?(--[a-z-]+)", text)


def test_families_come_before_their_cases():
    names = [case["name"] for case in cases()]
    assert offered("run", "") == ("nothing", sorted({name.split("/")[0] for name in names}))
    assert offered("run", "--strict", "lab")[1] == [n for n in names if n.startswith("labels/")]


def test_benchmarks_and_their_variants_are_offered():
    assert "cross_entropy" in offered("bench", "")[1]
    assert offered("bench", "--gate", "soft_h")[1] == ["soft_hoisted"]


@pytest.mark.parametrize("flag", ["--calls", "--refuse", "--allow"])
def test_what_is_offered_is_accepted(flag):
    values = offered("sweep", flag, "")[1]
    assert len(values) >= 3
    assert execute(CUFAULT, "sweep", flag, ",".join(values), "--", "true").returncode == 3


def test_tab_never_runs_a_users_suite():
    Path("suite").write_text("#!/bin/sh\ntouch ran\n")
    Path("suite").chmod(0o755)
    assert offered("run", "--suite", "./suite", "") == ("nothing", [])
    assert offered("bench", "--suite=./suite", "--gate", "") == ("nothing", [])
    assert not Path("ran").exists()


@pytest.mark.parametrize("words", [[], ["bogus", ""], ["run", "--bogus", "--"], ["run", "-", "?"]])
def test_odd_words_get_an_answer(words):
    assert offered(*words)[0] == "nothing"


def test_an_unknown_shell_is_rejected():
    done = execute(CUFAULT, "completion", "csh")
    assert (done.returncode, done.stdout) == (2, "")
    assert "bash, zsh or fish" in done.stderr
