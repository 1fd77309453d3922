"""Both judges, on complaints that bend one rule of admission or of guilt at a time."""

import json

import pytest

from tests.audit.runs import flipped
from tests.audit.samples import frozen, frozen_session, twin
from tests.audit.trials import (
    CHARGE,
    DEALS,
    EXHIBITS,
    FIRST,
    LAST,
    RECIPIENT,
    ROUND,
    RUN,
    SENDER,
    STATEMENT,
    STEP,
    TEXT,
    blames_the_accused,
    change,
    evidence,
)
from tests.fuzz.edits import Packed, make_consistent, opened
from verimeans.protocol import Step


@pytest.mark.parametrize(
    ("name", "path", "value"),
    [
        ("verified.deal", CHARGE, 5),
        ("verified.deal", CHARGE, 3),
        ("verified.deal", RUN, bytes(32)),
        ("verified.deal", FIRST + STEP, int(Step.PARTIAL)),
        ("verified.deal", (*FIRST, 1), lambda body: body + bytes(2**19)),
        ("verified.deal", DEALS, lambda _: [bytes(2**19)]),
        ("verified.deal", STATEMENT, None),
        ("verified.deal", (*STATEMENT, 0), 9),
        ("verified.share", LAST + ROUND, 0),
        ("verified.share", LAST + SENDER, 3),
        ("verified.share", (*LAST, 1), lambda body: flipped(body, -32)),
        ("verified.partial", DEALS, []),
        ("verified.partial", DEALS, lambda deals: deals[1:]),
        ("verified.equivocation", EXHIBITS, lambda exhibits: exhibits[:1]),
        ("verified.equivocation", EXHIBITS, lambda exhibits: exhibits * 2),
        ("verified.equivocation", LAST + RECIPIENT, 1),
        ("malicious.deal", (*STATEMENT, 1), bytes(33)),
        ("malicious.deal", (*TEXT, 0, 0, 2, 0), 1),
    ],
)
def test_a_complaint_that_does_not_hold_names_its_sender(name, path, value):
    tree = evidence(name)
    if name.endswith("equivocation"):
        tree[1][1][0][1] = b"one"  # Signing again hashes the bodies, which were left out.
    assert blames_the_accused(name, tree)
    change(tree, path, value)
    assert not blames_the_accused(name, tree)


@pytest.mark.parametrize("charge", ["equivocation", "deal", "share", "partial", "show"])
def test_an_exhibit_that_the_accused_did_not_sign(charge):
    name = f"verified.{charge}"
    for exhibit in (FIRST, LAST):
        tree = evidence(name)
        assert blames_the_accused(name, tree, (1, 3))
        change(tree, (*exhibit, 0, -1), lambda signature: flipped(signature, 63))
        assert not blames_the_accused(name, tree, (1, 3))


@pytest.mark.parametrize(
    ("path", "value", "admitted"),
    [
        ((*TEXT, 0, 0, 2, 0), 1, True),
        ((*STATEMENT, 0), 6, True),
        ((*STATEMENT, 0), 7, False),
        ((*TEXT, 1, 1, 1), 2**100, True),
        ((*TEXT, 1, 1, 1), -1, False),
        ((*TEXT, 0), [], False),
        ((*TEXT, 1), [], False),
        ((*TEXT, 0, 0, 2, 0), -1, False),
        ((*TEXT, 0, 0, 2, 0), 2**120, False),
        ((*TEXT, 0, 0, 2, 0), 1.0, False),
        ((*TEXT, 0, 1, 1, 0, 0), 1, False),
        ((*TEXT, 0, 1, 1, 1, 0), -1, False),
        ((*TEXT, 1, 0, 0, 0, 0, 0), -1, False),
        ((*STATEMENT, 1), b"", False),
        pytest.param((*TEXT, 1, 0, 0, 0, 2), 10**4299, True, id="longest-number"),
        pytest.param((*TEXT, 1, 0, 0, 0, 2), -(10**4299), False, id="too-long-a-number"),
    ],
)
def test_a_statement_that_the_accused_made_up(path, value, admitted):
    tree = evidence("malicious.deal")
    change(tree, path, value)
    make_consistent(twin(frozen_session("malicious")), tree)
    assert blames_the_accused("malicious.deal", tree) == admitted


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (TEXT, lambda text: json.dumps(text).encode()),
        ((*TEXT, 0, 1, 1, 1), []),
        ((*TEXT, 0, -1, 3), 1),
    ],
)
def test_a_statement_has_one_text(path, value):
    tree = evidence("malicious.deal")
    change(tree, path, value)
    assert not blames_the_accused("malicious.deal", tree)


@pytest.mark.parametrize("spare", [0, -1])
def test_a_statement_has_at_most_max_length_entries(spare):
    session, tree = frozen_session("malicious"), evidence("malicious.deal")

    def lengthened(constraints):
        room = session.terms.max_length - sum(len(factors) for _, _, factors, _ in constraints)
        extra = [[None, [[], [], 1], [0] * (room - spare), 0]] if room - spare else []
        return [*constraints, *extra]

    change(tree, (*TEXT, 0), lengthened)
    make_consistent(twin(session), tree)
    assert blames_the_accused("malicious.deal", tree) == (spare == 0)


def test_a_statement_has_at_most_two_images():
    tree = evidence("malicious.deal")
    change(tree, (*TEXT, 1), lambda images: [*images, images[1]])
    change(tree, (*STATEMENT, 1), lambda anchor: anchor * 2)
    make_consistent(twin(frozen_session("malicious")), tree)
    assert not blames_the_accused("malicious.deal", tree)


@pytest.mark.parametrize(("recipient", "guilty"), [(None, False), (0, True), (4, True)])
def test_a_good_share_for_nobody(recipient, guilty):
    tree = evidence("verified.share")
    change(tree, (*LAST, 1), lambda body: flipped(body, -32))
    change(tree, LAST + RECIPIENT, lambda real: real if recipient is None else recipient)
    assert blames_the_accused("verified.share", tree) == guilty


@pytest.mark.parametrize(
    ("path", "value", "guilty"),
    [
        ((0, 0), 1, False),
        ((2, -1), bytes(64), True),
        ((slice(0, 2),), lambda seals: seals[::-1], True),
        ((slice(2, 3),), [], True),
    ],
)
def test_a_showing(path, value, guilty):
    sample, tree = frozen("verified"), evidence("verified.show")
    start = sample.place(Step.DEAL, 1)
    frames = [opened(frame) for frame in sample.frames[start : start + 6]]
    partial, showing = frames[4], opened(sample.frames[start + 4])
    showing[1] = Packed(seal for seal, _ in frames[:3])
    change(showing, STEP, int(Step.SHOW))
    change(showing[1], path, value)
    change(tree, RUN, partial[0][1])
    change(tree, EXHIBITS, [partial, showing])
    assert blames_the_accused("verified.show", tree) == guilty
