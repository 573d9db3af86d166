"""The operator's calls.

Each change is an order: a message with an `apply` method, in `orders`. The command line, `cache.admin` and
the HTTP routes all send the same orders, so a new one needs only its class and a way to type it.
"""
