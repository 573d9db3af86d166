"""Testing an adapter without its source.

A recording holds whatever a site answered: `Exchange`s, kept in a HAR file. A fixture is the part of it that
one ad or one list needed, saved as readable files beside the result that is expected.

A `Trial` runs an adapter on its fixtures as a device would, and again with spoiled answers, such as a 403 or
a challenge page. `conduct` watches for what an adapter must not do, and `Elsewhere` repeats the run in
another process. The checks in `conformance` then each look at the trial, and say what does not hold.
"""

from jobcache.kit.testing.conformance import CHECKS, Conformance, check
from jobcache.kit.testing.elsewhere import Elsewhere
from jobcache.kit.testing.trial import Trial

__all__ = ["CHECKS", "Conformance", "Elsewhere", "Trial", "check"]
