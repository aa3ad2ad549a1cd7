"""The file of accepted changes."""

import pytest
from programs import CUFAULT, execute
from records import (
    LAUNCH,
    accept,
    another_error,
    ask,
    diff,
    result,
    run_record,
    save,
    with_observed,
)

ENTRY = {
    "case": "launch/*",
    "kind": "error",
    "old": "cudaErrorInvalidValue",
    "new": "cudaErrorInvalidConfiguration",
}


def test_an_accepted_change_is_green_and_still_shown():
    answer = diff(run_record(), another_error(), *accept(ENTRY))
    assert (answer.exit_code, answer["verdict"], answer["warnings"]) == (0, "same", [])
    assert "1 change accepted" in answer["headline"]
    assert "accepted    Reviewed." in answer.text


@pytest.mark.parametrize(
    "other",
    [
        {"case": "labels"},
        {"kind": "point"},
        {"old": "x"},
        {"new": "yes"},
        {"detector": "soft"},
        {"suite": "z"},
    ],
)
def test_an_entry_accepts_only_what_it_describes(other):
    answer = diff(run_record(), another_error(), *accept(ENTRY | other))
    assert answer.exit_code == 1
    assert "did not occur" in answer["warnings"][0]


def test_accepting_an_error_does_not_accept_a_change_of_stickiness_with_it():
    new = with_observed(another_error(), sticky=True)
    assert diff(run_record(), new, *accept(ENTRY)).exit_code == 1
    in_full = ENTRY | {"new": "cudaErrorInvalidConfiguration at launch, sticky"}
    assert diff(run_record(), new, *accept(in_full)).exit_code == 0


@pytest.mark.parametrize(
    ("flaw", "cause"),
    [
        ({"reason": None}, "accepted[0].reason is missing"),
        ({"reason": " "}, "accepted[0].reason is blank"),
        ({"kind": "incomplete"}, "accepted[0].kind is none of failed, "),
        ({"knew": "x"}, "accepted[0] has the member 'knew'"),
    ],
)
def test_a_bad_entry_is_rejected(flaw, cause):
    done = execute(CUFAULT, "diff", *[save("a.json", run_record())] * 2, *accept(ENTRY | flaw))
    assert done.returncode == 2
    assert f"cannot use 'accepted.json': {cause}" in done.stderr


def test_a_bare_list_is_told_its_shape():
    flag = ("--accept", save("accepted.json", [ENTRY]))
    done = execute(CUFAULT, "diff", *[save("a.json", run_record())] * 2, *flag)
    assert (done.returncode, '{"accepted": [...]}' in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("text", "accepted"),
    [
        ("cudaErrorInvalidDeviceFunction", True),
        ("cudaErrorInvalidDeviceFunction and status 17 at launch", True),
        ("not sticky", True),
        ("cudaErrorInvalidDevice", False),
        ("InvalidDeviceFunction", False),
        ("status 1", False),
        ("7 at launch", False),
        ("sticky", False),
    ],
)
def test_only_whole_words_that_are_not_negated_match(text, accepted):
    new = with_observed(run_record(), error="cudaErrorInvalidDeviceFunction", status=17)
    assert (diff(run_record(), new, *accept(ENTRY | {"new": text})).exit_code == 0) == accepted


def test_a_failure_is_not_accepted_for_the_error_that_it_expected():
    record = another_error()
    reason = "got cudaErrorInvalidConfiguration, not cudaErrorInvalidValue"
    result(record, LAUNCH).update(verdict="wrong_error", reason=reason)
    for error, exit_code in (("cudaErrorInvalidValue", 1), ("cudaErrorInvalidConfiguration", 0)):
        entry = accept({"case": "*", "kind": "failed", "new": error})
        assert ask("fleet", save("run.json", record), *entry).exit_code == exit_code
