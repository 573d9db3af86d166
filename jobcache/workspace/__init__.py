"""A private job search on top of the shared ads.

A workspace stores only what its owners wrote: statuses, notes, a CV, and the fields that they changed. That
is a Y.Doc, so that several people can edit it at once, and it is kept in a SQLite file of its own. Beside
it, the file has a projection of each tracked ad, which is the ad as the shared side last showed it. Reading
a job lays the document over the projection, so nothing has to be reachable.

Nothing here imports the broker. A workspace is handed a gateway, whose messages have no room for anything
private. An edit that calls for one, such as tracking a new link, puts a command in the outbox within the
same transaction. `sync` sends the commands later, and refreshes the projections.

    storage/    the file, the Y.Doc, the outbox and the links
    jobs/       tracking, importing, finding and applying
    core.py     `Workspace`, behind every interface; the files beside it talk to the shared side
    desktop/    the desktop app and its download
    server/     REST, MCP and the websockets
    page/       the web page, which is one more Yjs client
"""

from jobcache.workspace.core import Workspace

__all__ = ["Workspace"]
