"""A ledger, one source and a clock, for casting votes by hand."""

from jobcache import trust
from jobcache.trust.policy import HOUR

SCOPE = trust.Scope("observe", "board", "1")


class Bench:
    def __init__(self, names="abcdefgh", **settings):
        self.policy = trust.Policy(**settings)
        self.ledger = trust.Ledger({name: trust.new_device(self.policy, name, name) for name in names})
        self.source, self.now = trust.SourceStats(), 0.0
        trust.version_of(self.ledger, "board", "1")

    def __getitem__(self, name):
        return self.ledger.devices[name]

    def vet(self, names, scope=SCOPE):
        for name in names:
            self[name].overall = trust.Scores(-6, -6, -6)
            self[name].scopes[scope.key] = trust.Scores(-6, -6, -6)
        return self

    def prove(self, names):
        for name in names:
            self[name].streak = self[name].noticed = self.policy.proven_after
        return self.vet(names)

    def count(self):
        self.ledger.fleet = trust.census(self.policy, self.ledger.devices.values())
        return self

    def known(self, value="old", hours=48):
        return trust.TaskTrust(value=value, seen=self.now - hours * HOUR)

    def vote(self, cell, name, value, scope=SCOPE, draw=0.99, after=60, **flags):
        self.now += after
        vote = trust.Vote(name, scope, value, self.now, **flags)
        return trust.decide(self.policy, self.ledger, cell, self.source, vote, draw)

    def round(self, cell, *votes, **how):
        """Cast votes such as "a:new" an hour after the last, and return the final decision."""
        self.now += HOUR
        return [self.vote(cell, *vote.split(":"), **how) for vote in votes][-1]

    def lose(self, name, **how):
        """Have a device outvoted on a new ad, at a source of its own."""
        self.source, cell = trust.SourceStats(), trust.TaskTrust()
        decision = self.round(cell, f"{name}:junk", **how)
        for verifier in "fgh":
            if not decision.admitted:
                decision = self.vote(cell, verifier, "true")
        return decision

    def may_take(self, cell, name, hours=0.0, scope=SCOPE):
        now = self.now + hours * HOUR
        return trust.may_take(self.policy, self.ledger, cell, self[name], scope, now, self.now)


def kinds(decision):
    return [consequence.kind for consequence in decision.consequences]
