"""From an employer to its ads.

`finding` starts with a name or a domain. It asks the employer's own site first. Failing that, it tries the
likely addresses on each system (`guessing`), and keeps a board only if it proves to be that employer's
(`owners`).

`sources` starts with a page. It walks from there along links such as "Careers" and "See open roles", and
asks of each page, in this order:

1. Does it use a board that an adapter reads (`boards`)? Adapters declare how their boards show in a page, so
   no family is named here. The board's own list is better than anything that the page can tell.
2. Does it list ads itself, as links or in its app state, perhaps over several pages (`lists`)?
3. Does it hold whole ads that have no page of their own (`inline`)?
4. Does it say that there are no openings? That is an empty, complete list.

If no page gives an answer, the site's sitemap is tried. Otherwise the failure says what was seen, such as a
system that no adapter reads (`systems.toml`). `browser` renders a page that only scripts can draw, if the
user asks for that, and `links` holds what an address alone says of its page.
"""
