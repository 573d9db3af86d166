"""From sources to tasks, and from admitted votes to ads.

How a vote becomes a cell
-------------------------
1. `observe.claim_of` reduces an Observation to its normalized values, with each long text as an id.
2. Once the vote is admitted, `cells.steps_of` lays the winning claim of each round over the one before.
   A field that a claim names takes its value. One that the same adapter and method gave before and now
   leave out is emptied. Any other field keeps its value, and a closed ad keeps them all.
3. `rungs.write_ads` writes the last of these states into the ad's row and its role's. The store logs
   what changed, and the enrichment handlers queue the work that it calls for.

Cells can always be computed again from votes in this way, which is all that a rollback or a replay does.
`jobcache.store` explains how they are divided between an ad and its role.
"""
