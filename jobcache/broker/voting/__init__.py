"""Taking answers in, and counting them as votes.

A vote's life
-------------
A task's handler reduces an answer to a claim, such as an ad's normalized cells, and the claim to a digest.
Two answers agree when their digests are equal. The trust rules see only digests.

                ┌→ admitted    it won its round, and its value is new
    waiting ────┼→ confirmed   it won, and its value was the current one already
                ├→ outvoted    another value won
                └→ outdated    its cohort voted again, or its device lost its standing

The votes that wait on one task form a round. After each vote, `trust.decide` says whether the risk that
the leading value is wrong is low enough. If it is not, the task is due at once for a device of another
cohort. If it is, the round gets its number, the handler writes the value, and the devices' scores move.
A vouched device, such as that of `collect`, decides a round alone.

A lone vote that only confirms the current value is not stored: it moves the task's `seen_at`. That is why
a daily reading of unchanged ads adds no rows.

A decided vote is never rewritten. A rollback marks votes as left out and has the handler recompute from
the rest, so it can be undone. Retention deletes old votes, but never those behind a current cell.
"""
