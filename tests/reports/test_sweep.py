import jsonschema
import pytest
import schemas
from report_page import parse, texts
from report_samples import frame, mixed_sweep, program, site, sweep


def facts_of(element):
    return dict(zip(texts(element, "dt"), texts(element, "dd"), strict=True))


@pytest.mark.parametrize("document", [mixed_sweep(), sweep(exit_code=3, reason="why", clean=None)])
def test_the_schema_takes_a_sample_and_nothing_more(document):
    schemas.validate(document)
    with pytest.raises(jsonschema.ValidationError, match="'calls' was unexpected"):
        schemas.validate(document | {"sites": [site(1, calls=1)]})


def test_the_verdict_counts_the_sites_and_tells_of_what_was_allowed(render):
    page = parse(render(mixed_sweep()))
    assert texts(page, ".verdict strong, .verdict p") == [
        "2 of 6 sites failed; 1 ignored, 1 crashed, 1 hung, 1 reported, 1 recovered, 1 not reached",
        "./prog 'an argument' · Made-up GPU · driver 580.1 · host n1 · record0.json",
        "1 site would have failed, had the class not been allowed.",
    ]


def test_a_partial_sweep_says_so_beside_its_verdict(render):
    selection = {"partial": True, "found": 12, "sites": ["a.cu"], "except": ["f"], "shard": "1/2"}
    document = sweep(site(1), site(2), selection=selection, resumed=1)
    schemas.validate(document)
    page = parse(render(document))
    assert "A partial sweep: it covers 2 of 12 call sites." in texts(page, ".verdict p")
    assert facts_of(page)["Selection"] == "--site a.cu --except f --shard 1/2"
    assert facts_of(page)["Resumed"] == "after 1 finished site"


def test_failures_come_first_and_the_ignored_lead_them(render):
    page = parse(render(mixed_sweep()))
    assert texts(page, ".site .badge") == [
        "✕ ignored",
        "✕ crashed",
        "! hung",
        "✓ reported",
        "✓ recovered",
        "○ not_reached",
    ]
    assert texts(page, ".site > summary")[1:3] == [
        "✕ crashed src/prog.cu:12 launch scale(float*, int) the reason for crashed 0.30 s",
        "! hung src/prog.cu:13 alloc 4,000 bytes allowed: the reason for hung 0.30 s",
    ]


def test_an_unknown_class_is_counted_as_a_failure(render):
    page = parse(render(sweep(site(1), site(2, "of_the_future", failed=False))))
    assert texts(page, ".site .badge") == ["✕ of_the_future", "✓ reported"]
    assert texts(page, ".verdict strong") == [
        "1 of 2 sites failed; 1 reported, 1 of an unknown class"
    ]


def test_a_site_opens_to_what_is_needed_to_replay_it(render):
    only = site(14, "ignored", program=program(output="sum 0"))
    page = parse(render(sweep(only, exit_code=1)))
    assert facts_of(page.select_one(".site")) == {
        "Reason": "the reason for ignored",
        "Call": "cuMemAlloc_v2 · 4,000 bytes",
        "Injected": "cudaErrorMemoryAllocation (2), not sticky",
        "Stack": "cudaMalloc libcudart.so.13+0x51f0 main src/prog.cu:14 prog+0x1234",
        "Program": "exited with status 0",
        "Standard output": "sum 0",
        "Standard error": "nothing",
        "Site": only["id"],
        "Rule": only["rule"],
        "Replay": only["replay"],
    }
    assert texts(page, ".stack .here") == ["main src/prog.cu:14 prog+0x1234"]


@pytest.mark.parametrize(
    ("stack", "name"),
    [
        ([frame("main", module="/bin/prog", offset=16)], "main at prog+0x10"),
        ([frame(), frame(module="/bin/prog", offset=0)], "prog+0x0"),
        ([frame("<module>", "train.py", 3)], "<module> at train.py:3"),
        ([frame("f" * 999)], "f" * 59 + "…"),
        ([], "site 0000000000000001"),
    ],
)
def test_a_site_without_a_source_is_named_by_its_stack(render, stack, name):
    page = parse(render(sweep(site(1, source=None, stack=stack))))
    assert texts(page, ".site .name, .stack .here") == [name]


@pytest.mark.parametrize(
    ("ended", "words"),
    [
        (program("signalled", None, 11), "died of signal 11 (SIGSEGV)"),
        (program("signalled", None, 40), "died of signal 40"),
        (program("timed_out", None, 9), "timed out"),
        (program("of_the_future"), "of_the_future"),
    ],
)
def test_the_programs_end_is_in_words(render, ended, words):
    page = parse(render(sweep(site(1, program=ended))))
    assert facts_of(page.select_one(".site"))["Program"] == words


def test_a_sweep_that_could_not_start_says_why_and_opens_the_clean_run(render):
    clean = program(status=2, errors="no such input")
    page = parse(render(sweep(exit_code=3, reason="the clean run failed", clean=clean)))
    assert texts(page, ".verdict strong, .note") == ["No site was tried", "the clean run failed"]
    assert texts(page, ".clean[open] dd") == ["exited with status 2", "nothing", "no such input"]


def test_an_interrupted_sweep_says_how_many_sites_it_planned(render):
    page = parse(render(sweep(site(1), exit_code=130, complete=False, planned=1200)))
    assert texts(page, ".note") == ["A complete run would have 1,200."]


def test_a_long_command_is_cut_in_the_heading_and_whole_among_the_options(render):
    script = "import torch;" * 100
    page = parse(render(sweep(site(1), command=["python3", "-c", script])))
    assert len(texts(page, ".document > header > .muted")[0]) < 120
    assert facts_of(page.select_one(".options")) == {
        "Command": f"python3 -c '{script}'",
        "Calls": "alloc, launch",
        "Refuse": "launch",
        "Allow": "hung",
        "Check": "cmp out.bin good.bin",
        "Jobs": "4",
        "Timeout": "10 s",
    }
