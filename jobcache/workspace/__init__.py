"""The private rung: a Y.Doc in its own file, resolved over the shared ads, and the surfaces that show it."""

from jobcache.workspace.core import Workspace

__all__ = ["Workspace"]
