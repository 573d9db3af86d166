"""Fixtures, and the conformance check that tries the contract's acceptance list on them."""

from jobcache.kit.testing.conformance import CHECKS, Conformance, check
from jobcache.kit.testing.elsewhere import Elsewhere
from jobcache.kit.testing.trial import Trial

__all__ = ["CHECKS", "Conformance", "Elsewhere", "Trial", "check"]
