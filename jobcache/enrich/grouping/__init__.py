"""Which ads are one role.

Comparing every ad with every other would take too long, so grouping has four steps:

1. `sketch` reduces an ad to its employer, title, level, places, date and a fingerprint of its text.
2. `sketch.blocking_keys` gives it a dozen keys. Only ads that share a key are candidates.
3. `model` scores a pair of candidates. Rules keep some pairs apart, and `signals` are weighed for the rest.
4. `clusters` joins the pairs from the best down, unless that would put two unlike ads in one role.

A table goes through all four in one process. In a store, devices do the first three and the broker the last.
"""
