"""How an adapter is built.

An adapter answers two questions. `discover` lists the ads of a source, and `observe` reads one of them.
Its author writes only what is peculiar to the source, and this package does the rest.

To discover, `BoardAdapter` matches the source against its patterns, which gives an `Address`. A `Listing`
then calls the author's `page` until the list ends, and notes anything that may have left ads out, since
only a complete list can close an ad. Each `Entry` holds an ad's URL and its row in the list. The row's
digest is the ad's fingerprint, and an ad whose fingerprint is unchanged is not read again.

To observe, the author's code fills a `ParsedAd`. The three bases differ in where it looks:

    BoardAdapter          a request for each ad                  `parse_ad`
    ListAdapter           the ad's row in the list               `parse_entry`
    ListAndPageAdapter    the row, and then the ad's own page    `parse_entry`

The list is read once for all the ads of a reading. JSON and XML arrive as `Node`s, which remember their
path, so each value brings its evidence along. `complete` then adds what follows from the ad's own words,
and `envelope` seals the result as an Observation, citing every response that was fetched for it.

A failure is a `TaskFailure`. The codes `closed` and `not_ad` are answers, and become Observations. Any
other code changes nothing in the store.
"""
