"""The conformance check: the adapter contract's acceptance list, tried on an adapter's own fixtures."""

from jobcache.kit.conformance.checks import CHECKS, Conformance, check
from jobcache.kit.conformance.elsewhere import Elsewhere
from jobcache.kit.conformance.trial import Trial

__all__ = ["CHECKS", "Conformance", "Elsewhere", "Trial", "check"]
