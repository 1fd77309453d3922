"""Why a run stopped. The type says what is known."""

from collections.abc import Sequence

from verimeans.protocol.evidence import FALSE_COMPLAINT, Verdict
from verimeans.protocol.terms import Terms

_MEANINGS = {
    "equivocation": "signed two different messages for one step",
    "share": "sent a share that does not match its own commitments",
    "share-of-another-deal": "sent a share that belongs to a deal it did not broadcast",
    "partial-sum": "published a partial sum that does not match the commitments",
    "showing": "could not show the deals that it claimed to have seen",
    "opening": "gave an invalid proof about its committed input",
    FALSE_COMPLAINT: "made a complaint that does not hold",
    **dict.fromkeys(
        ["projection-range", "folded-row", "squares", "linear-total"],
        "failed to prove that its input is within the agreed limits and the same as in round 0",
    ),
    **dict.fromkeys(
        ["length", "scalar-range", "element-encoding", "encoding", "header", "signature"],
        "signed a malformed message",
    ),
}


def meaning(check: str) -> str:
    """What a party that is proven to have failed this check did, in words."""
    return _MEANINGS[check]


class ProtocolAborted(Exception):
    """The run stopped in `round` without a result."""

    culprit: int | None = None
    """The number of the party that is proven guilty, if there is one."""

    def __init__(self, text: str, round: int) -> None:
        super().__init__(text)
        self.round = round

    def __reduce__(self) -> tuple[object, ...]:
        return Exception.__new__, (type(self), *self.args), self.__dict__


class CheatingProven(ProtocolAborted):
    """A party cheated. `evidence` proves it to anyone who holds the session."""

    culprit: int

    def __init__(self, terms: Terms, verdict: Verdict, evidence: bytes) -> None:
        who, check = terms.describe(verdict.culprit), verdict.check
        text = f"{who} cheated in round {verdict.round}: it {meaning(check)} (check: {check})"
        super().__init__(text, verdict.round)
        self.verdict, self.evidence = verdict, evidence
        self.culprit, self.check = verdict.culprit, check


class Silence(ProtocolAborted):
    """Nothing valid came in time from `waiting_for`. They may be honest, and waiting themselves."""

    def __init__(self, terms: Terms, waiting_for: Sequence[int], round: int) -> None:
        who = ", ".join(map(terms.describe, waiting_for))
        text = f"no valid message came from {who} in round {round}; nobody is proven at fault"
        super().__init__(text, round)
        self.waiting_for = tuple(waiting_for)


class Disagreement(ProtocolAborted):
    """Something is wrong, and nothing shows whose fault it is. `party` sent what did not fit."""

    def __init__(self, what: str, check: str, round: int, party: int | None = None) -> None:
        super().__init__(f"{what} in round {round}; nobody is proven at fault", round)
        self.what, self.check, self.party = what, check, party
