"""A device does the fetching, parsing and enriching. The broker only says what to do, and what to believe.

    loop         asks the broker for leases, runs each on a thread, and submits the answers in time
    batch        the work of one lease; `read_batch` is that of a discover or observe lease
    env          what an adapter is lent: fetching, with a cache of the responses
    scrape       one source or one ad, with no broker

The hard idea is the reading. A board's list often carries its ads, so discovering 5,000 ads and observing
them in ten leases should cost one request. The broker gives such leases the same reading id, and the device
keeps one response cache for each id (`readings`). The cache ends with its reading. A later collect, a refresh
or a check has a new id, and so never sees an old response.
"""
