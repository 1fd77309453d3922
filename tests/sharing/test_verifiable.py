from itertools import product

import pytest

from sharing import FeldmanSharing, NotEnoughShares, PedersenSharing, Shamir, Share
from tests.zkp.helpers import Q
from zkp import SECP256K1, Pedersen

SECRET = [42, 0, Q - 1]
vector = SECP256K1.field.vector


@pytest.fixture(params=list(product([FeldmanSharing, PedersenSharing], [1, 2])))
def scheme(request, group):
    kind, blocks = request.param
    return kind(3, [1, 2, 5, Q - 1], length=3, group=group, blocks=blocks)


def opens(scheme, dealing):
    first = dealing.commitments[: scheme.blocks]
    return Pedersen(scheme.group).commitments(dealing.openings) == list(first)


def off_by(error, share, place=-1):
    values = list(share.values)
    values[place] += error
    return Share(share.point, vector(values))


def test_an_honest_dealing(scheme):
    dealing = scheme.deal(SECRET)
    assert len(dealing.commitments) == 3 * scheme.blocks
    assert all(scheme.verify(dealing.commitments, share) for share in dealing.shares)
    assert list(scheme.reconstruct(dealing.commitments, dealing.shares[:0:-1])) == SECRET
    assert opens(scheme, dealing)
    assert [value for opening in dealing.openings for value in opening.values] == SECRET
    assert str(Q - 1) not in repr(dealing.openings)


def test_only_pedersens_commitments_hide_the_secret(scheme):
    guess, _ = Pedersen(scheme.group).commit(SECRET[: 3 // scheme.blocks], blinding=0)
    seen = {guess, scheme.deal(SECRET).commitments[0], scheme.deal(SECRET).commitments[0]}
    assert len(seen) == (1 if isinstance(scheme, FeldmanSharing) else 3)


def test_every_value_of_a_share_and_every_commitment_counts(scheme):
    dealing, group = scheme.deal(SECRET), scheme.group
    share = dealing.shares[1]
    for place in range(len(share.values)):
        assert not scheme.verify(dealing.commitments, off_by(1, share, place))
    assert not scheme.verify(dealing.commitments, Share(5, share.values))
    for place in range(3 * scheme.blocks):
        commitments = list(dealing.commitments)
        commitments[place] = group.add(commitments[place], group.generator)
        assert not scheme.verify(commitments, share)


def test_misshapen_shares_fail_even_if_they_lie_on_the_polynomial(scheme):
    zeros = vector([0] * (scheme.blinded + 3))
    commitments = [scheme.group.identity] * 3 * scheme.blocks
    claims = [
        (commitments, Share(1, zeros)),
        (commitments, Share(1, zeros[1:])),
        (commitments, Share(1, zeros.joined(vector(0)))),
        (commitments, Share(0, zeros)),
        (commitments, Share(3, zeros)),
        (commitments[1:], Share(1, zeros)),
        (commitments * 2, Share(1, zeros)),
    ]
    assert [scheme.verify(*claim) for claim in claims] == [True] + [False] * 6
    assert scheme.bad_shares(claims) == [1, 2, 3, 4, 5, 6]


def test_a_batch_names_the_bad_shares_even_if_their_errors_cancel(scheme):
    dealings = scheme.deal(SECRET), scheme.deal([1, 2, 3])
    claims = [(d.commitments, d.shares[holder]) for d, holder in product(dealings, (0, 3))]
    assert scheme.bad_shares([]) == scheme.bad_shares(claims) == []
    for errors in {3: 1}, {0: 1, 1: -1}, {0: 1, 2: -1}:
        batch = [(c, off_by(errors.get(i, 0), share)) for i, (c, share) in enumerate(claims)]
        assert scheme.bad_shares(iter(batch)) == sorted(errors)


def test_reconstruction_passes_over_bad_and_repeated_shares(scheme):
    dealing = scheme.deal(SECRET)
    a, b, c, d = dealing.shares
    offered = [off_by(1, a), b, b, c, off_by(1, c), Share(0, a.values)]
    assert list(scheme.reconstruct(dealing.commitments, [*offered, d])) == SECRET
    with pytest.raises(NotEnoughShares):
        scheme.reconstruct(dealing.commitments, offered)


def test_dealings_add(scheme):
    total = scheme.add([scheme.deal(SECRET), scheme.deal([1, 2, 3])])
    assert list(scheme.reconstruct(total.commitments, total.shares)) == [43, 2, 2]
    assert opens(scheme, total)


def test_dealings_whose_commitments_cancel(group):
    scheme = FeldmanSharing(2, 2, group=group)
    total = scheme.add([scheme.deal(5), scheme.deal(-5)])
    assert total.commitments[0] == group.identity
    assert list(scheme.reconstruct(total.commitments, total.shares)) == [0]


def test_a_dealer_cannot_raise_the_degree():
    dealing = PedersenSharing(3, 3).deal(1)
    for commitments in dealing.commitments, dealing.commitments[:2]:
        claims = [(commitments, share) for share in dealing.shares]
        assert PedersenSharing(2, 3).bad_shares(claims) == [0, 1, 2]
    assert Shamir(2, 3).reconstruct(dealing.shares)[1] != 1


def test_a_secret_of_another_length_is_refused(scheme):
    with pytest.raises(ValueError, match="secret of 3 values"):
        scheme.deal(1)


def test_errors_that_cancel_between_blocks_are_caught():
    scheme = PedersenSharing(2, 2, length=2, blocks=2)
    dealing = scheme.deal([1, 2])
    assert not scheme.verify(dealing.commitments, off_by(-1, off_by(1, dealing.shares[0]), -2))


def test_each_block_has_its_own_blinding():
    dealing = PedersenSharing(2, 2, length=2, blocks=2).deal([7, 7])
    assert len(set(dealing.commitments)) == len(set(dealing.shares[0].values)) == 4


@pytest.mark.parametrize("blocks", [0, 4])
def test_a_block_is_never_empty(blocks):
    with pytest.raises(ValueError, match="at least one block"):
        PedersenSharing(2, 2, length=3, blocks=blocks)
