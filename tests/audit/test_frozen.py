"""Files of version 1 read as they did when they were written."""

import pytest

from tests.audit.samples import FROZEN, expected, frozen_session, judge_twice, outcome

EXPECTED = expected()


def test_no_sample_is_missing():
    assert {path.name for path in FROZEN.iterdir()} == {*EXPECTED, "expected.json", "README.md"}


@pytest.mark.parametrize("name", EXPECTED)
def test_a_file_keeps_its_id_verdict_or_culprit(name):
    assert outcome(FROZEN / name) == EXPECTED[name]


@pytest.mark.parametrize("name", [name for name in EXPECTED if name.endswith(".evidence")])
def test_evidence_is_against_party_2_and_for_its_own_session_alone(name):
    assert EXPECTED[name] == {"culprit": 2, "round": 1}
    assert judge_twice(frozen_session("real"), (FROZEN / name).read_bytes()) is None
