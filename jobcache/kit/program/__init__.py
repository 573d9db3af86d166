"""Adapters in any language: `adapter` speaks the protocol, over a `process` with bounded time and output."""

from jobcache.kit.program.adapter import ProgramAdapter

__all__ = ["ProgramAdapter"]
