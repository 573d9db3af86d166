"""Enrichment tasks, and the roles that they make.

When an ad's cells change, `annotate` queues a task with a copy of them. The admitted answer holds the ad's
facets, a sketch and some blocking keys. The broker reads neither the sketch nor the keys' meaning: `blocking`
only looks up the other ads with an equal key. If there are any, `match` queues a task with their sketches,
and `merging` joins roles as the admitted verdict says.

`embed` and `extract` are costly, so they run only if the operator asks, and `work_cache` shares each answer
among the ads with the same text. `configuration` lists the handlers, and `regrouping` holds the operator's
corrections to roles.
"""
