"""The guarded fetch, which is the only way out of a device. It has two layers.

`fetch` holds the rules that apply under any transport: robots.txt, redirects, limits on size, and a source's
secret. `network` is the real transport, and holds those that only make sense on a real network: the address
guard, proxies, and the waits between requests. So a replay or a mock runs at full speed, and yet is read by
the same rules as the site that it stands for.
"""
