"""The view of a party that checks nothing."""

from contextlib import suppress

from sharing import Share
from verimeans.protocol import View
from verimeans.protocol.messages import HASH_BYTES, Message
from verimeans.protocol.statement import GROUP, deals_digest
from verimeans.protocol.view import Messages
from zkp import Rejected


class CredulousView(View):
    """A view that believes everything, and reads what is malformed as zero."""

    def check_deals(self, deals: Messages, shares: Messages, own: int = 0) -> list[Share]:
        for sender, deal in deals.items():
            self._commitments[sender] = [GROUP.identity]
            with suppress(Rejected):
                self._commitments[sender] = self.statements[sender].commitments(deal.body)[0]
        self.deals = [deals[sender] for sender in sorted(deals)]
        self.digest = deals_digest([deal.seal.body_hash for deal in self.deals])
        return [self.read_plain(share, own) for sender, share in shares.items() if sender != own]

    def check_partials(self, partials: Messages, own: int = 0) -> list[Share]:
        return [self.read_plain(partial, sender) for sender, partial in partials.items()]

    def read_plain(self, message: Message, point: int) -> Share:
        signed = self.terms.signed
        size = self.plan.packing.size + self.plan.sharing.blinded * signed
        try:
            return Share(point, GROUP.field.decode(message.body[HASH_BYTES * signed :], size))
        except Rejected:
            return Share(point, GROUP.field.vector([0] * size))
