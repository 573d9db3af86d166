"""Adapters in any language.

The adapter is a program that exchanges lines of JSON with jobcache. It never fetches: it asks for each page,
and the device fetches it under the usual rules. It answers with plain values, of which the kit makes an
Observation. `messages` has the protocol, and `process` bounds the program's time and output.
"""

from jobcache.kit.program.adapter import ProgramAdapter

__all__ = ["ProgramAdapter"]
