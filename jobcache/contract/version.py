"""The version of this package, and of the Observation schema that it speaks."""

from typing import Final

VERSION: Final = "0.2.0"
SCHEMA_ID: Final = "cv.jobcache"
SCHEMA_VERSION: Final = "v0"
