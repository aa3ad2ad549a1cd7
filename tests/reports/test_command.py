import json
import os
import resource
import shutil
import stat
import sys
from pathlib import Path

import pytest
from all_samples import one_of_each
from programs import SOURCE, environment, execute
from report_samples import passing_run, save

from cufault_report.cli import main


def module(*arguments, env=None, **options):
    variables = environment(PYTHONPATH=str(SOURCE / "reports"), **env or {})
    return execute(sys.executable, "-m", "cufault_report", *arguments, env=variables, **options)


def test_help_has_an_example(capfd):
    with pytest.raises(SystemExit, match="0"):
        main(["--help"])
    assert "cufault-report run.json -o report.html" in capfd.readouterr().out


@pytest.mark.parametrize("arguments", [[], ["run.json"], ["-o", "report.html"]])
def test_a_record_and_an_output_are_required(arguments):
    with pytest.raises(SystemExit, match="2"):
        main(arguments)


def test_another_process_with_other_settings_writes_the_same_bytes_to_standard_output(render):
    paths = [save(each, f"{each['format']}.json") for each in one_of_each()]
    Path("matplotlibrc").write_text("font.size: 30\ntext.usetex: True\n")
    settings = {"LC_ALL": "C", "PYTHONIOENCODING": "ascii", "PYTHONHASHSEED": "7"}
    done = module(paths[0], "-o", "-", *paths[1:], env=settings)
    assert (done.returncode, done.stdout) == (0, render(*paths).read_text(encoding="utf-8"))


@pytest.mark.parametrize("link", [None, os.link, os.symlink])
def test_a_record_is_never_overwritten(error_message, link):
    own, apart = save(passing_run(), "own.json"), save(passing_run(), "apart.json")
    for record in (own, apart):
        output = Path(f"{record}.html") if link else record.resolve()
        if link:
            link(record, output)
        line = error_message(own, "--recorded-elsewhere", apart, output=output)
        assert f"{output}: would be overwritten" in line
        assert record.read_text().startswith("{")


@pytest.mark.parametrize("old", [json.dumps(passing_run()), "<!DOCTYPE html>\n<p>Mine", "\n"])
def test_only_a_report_is_replaced(error_message, old):
    Path("other").write_text(old)
    assert "it is not a cufault report" in error_message(save(passing_run()), output="other")
    assert Path("other").read_text() == old


def test_a_report_of_an_earlier_release_is_replaced(render):
    shutil.copy(SOURCE / "tests/stored/report.html", "report.html")
    assert "memory/null_write" in render(passing_run()).read_text(encoding="utf-8")


@pytest.mark.parametrize("arguments", ["record.json -o - >/dev/full", "--help >&-"])
def test_standard_output_that_cannot_be_written_is_exit_4(arguments):
    save(passing_run())
    variables = environment(PYTHONPATH=str(SOURCE / "reports"))
    done = execute("sh", "-c", f'"$0" -m cufault_report {arguments}', sys.executable, env=variables)
    assert done.returncode == 4
    assert "cannot be written" in done.stderr


def test_a_page_sent_to_an_open_log_does_not_replace_it():
    Path("log").write_text("before\n")
    with Path("log").open("a") as log:
        assert main([str(save(passing_run())), "-o", f"/dev/fd/{log.fileno()}"]) == 0
    assert Path("log").read_text().startswith("before\n<!DOCTYPE html>")


@pytest.mark.parametrize("output", ["absent/report.html", ".", "x" * 300, "record.json/a"])
def test_an_output_that_cannot_be_written_is_rejected(error_message, output):
    assert f"{output}: cannot be written" in error_message(save(passing_run()), output=output)


def test_a_write_that_fails_half_way_leaves_the_old_page_and_nothing_else():
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    assert main([str(save(passing_run())), "-o", "report.html", "--title", "old"]) == 0
    old = Path("report.html").read_bytes()
    done = module("record.json", "-o", "report.html", preexec_fn=limit_files)
    assert done.returncode == 4
    assert "report.html: cannot be written: File too large" in done.stderr
    assert Path("report.html").read_bytes() == old
    assert {path.name for path in Path().iterdir()} == {"record.json", "report.html"}


def test_a_link_and_the_permissions_outlive_the_page(render):
    Path("kept.html").touch(0o640)
    Path("report.html").symlink_to("kept.html")
    page = render(passing_run())
    assert (page.name, stat.S_IMODE(page.stat().st_mode)) == ("kept.html", 0o640)


def test_pipes_serve_as_input_and_output():
    done = module("/dev/stdin", "-o", "/dev/stdout", input=save(passing_run()).read_text())
    assert done.stdout.startswith("<!DOCTYPE html>")


def test_pip_installs_a_working_command_and_leaves_the_source_alone(tmp_path):
    source = shutil.copytree(SOURCE / "reports", tmp_path / "source")
    files = set(source.rglob("*"))
    site = tmp_path / "site"
    offline = ["--no-index", "--no-deps", "--no-build-isolation"]
    done = execute(sys.executable, "-m", "pip", "install", *offline, "--target", site, source)
    assert done.returncode == 0, done.stderr
    assert set(source.rglob("*")) == files
    assert list(site.rglob("run-*.json")) == []

    shutil.rmtree(source)
    paths = [save(each, f"{each['format']}.json") for each in one_of_each()]
    command = site / "bin/cufault-report"
    done = execute(command, *paths, "-o", "-", env=environment(PYTHONPATH=str(site)))
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("<section") == len(paths)
