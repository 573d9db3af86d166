"""The shared rungs: what is believed about each role, ad and employer. It all follows from the votes."""

from sqlalchemy import Double, Index, Table

from jobcache.store.tables.base import Json, key, metadata, optional, required

roles = Table(
    "roles", metadata,
    key("role_id"),
    required("language"),  # its text is inherited only by ads in this language
    required("cells", Json),  # field → value; a long field holds a key of `texts`
    required("written_at", Double),
)  # fmt: skip

ads = Table(
    "ads", metadata,
    key("ad_id"),
    required("task_id"),  # the task that observes its URL, and knows its source and when it was last seen
    required("role_id"),
    optional("org_id"),
    required("url"),
    required("language"),
    required("cells", Json),  # only the values that the role doesn't give it
    optional("blanks", Json),  # field → "empty", "redacted" or "absent": each stops inheritance
    required("first_seen", Double),
    optional("changed_at", Double),
    optional("changed", Json),  # the fields that changed then
    optional("closed_at", Double),
    required("written_at", Double),
    Index(None, "role_id"),
)  # fmt: skip

# The id that an ad had before its language changed.
ad_aliases = Table("ad_aliases", metadata, key("alias"), required("task_id"))

orgs = Table(
    "orgs", metadata,
    key("org_id"),
    required("name"),
    optional("country_code"),
    optional("industry"),
    optional("alias_of"),  # the org that this is another name for
)  # fmt: skip

# Descriptions and lists of URLs, each kept once however many votes and ads hold it.
texts = Table("texts", metadata, key("text_id"), required("body"))
