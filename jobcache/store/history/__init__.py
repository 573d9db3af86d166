"""The change log: what the store showed at any time, and what changed since.

Everything that a reader sees of one ad is a *state* (`states.py`): its values, its role, its times and its
annotation. The tables hold only today's states. The log holds the way back.

Nobody writes to the log by hand. `store.rows` tells the transaction's `Journal` before it writes to a table
that states are made of, and the journal reads what is about to be lost. Just before the commit it reads the
same things again, and appends one entry for each ad that differs. So the log can't disagree with the tables,
and an ad that was written but did not change leaves no entry.

An entry has two parts:

- `undo` holds the former values of what changed. Applying entries from the newest to the oldest turns
  today's state into each earlier one, which is how `as_of` works. Long texts are named by their ids, and a
  new ad's entry holds no values at all, so the log stays small.
- `changes` holds the lines of the public feed. An entry that only moves an ad to another role, or replaces
  its annotation, has none.

`last_seen` moves for every ad at every reading, so it has a table of its own, `sightings`, where one row
serves all the ads that were read together.

Rows are numbered in the order of their commits, on every database. A reader that has seen row N has seen
all earlier ones, so one number is enough for a feed's cursor and for a cache's position.
"""
