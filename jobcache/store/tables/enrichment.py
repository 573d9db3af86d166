"""What devices have computed from the ads. All of it can be computed again."""

from sqlalchemy import BigInteger, Column, Double, Index, LargeBinary, Table

from jobcache.store.tables.base import Json, key, metadata, optional, required

annotations = Table(
    "annotations", metadata,
    key("ad_id"),
    required("version"),
    required("asked_at", Double),  # when the ad had the values that this was made from
    optional("seniority"),
    optional("role_family"),
    required("skills", Json),
    optional("latitude", Double),
    optional("longitude", Double),
    required("search_text"),
    required("sketch"),  # only devices read it
    required("blocks", Json),
    required("loose_blocks", Json),  # keys that count only between two sources
    required("source", BigInteger),
    required("variant", BigInteger),  # equal among ads of a role that can speak for each other
    required("site", BigInteger),  # an employer in a town
    Index(None, "site"),
)  # fmt: skip

# The latest few ads under each blocking key, between spaces.
blocks = Table(
    "blocks", metadata, Column("block", BigInteger, primary_key=True, autoincrement=False), required("ad_ids")
)

# Ads that the operator placed. Matching never takes one from its role, or joins two roles that have one.
pins = Table("pins", metadata, key("ad_id"))

# Costly answers, under a hash of the enricher, its version and its input. Ads with one text share one.
work_cache = Table(
    "work_cache", metadata,
    key("work_key"),
    required("kind"),  # a model pack's id, or "extract"
    optional("vector", LargeBinary),
    optional("fields", Json),
    required("done_at", Double),
)  # fmt: skip

# The work that each ad's present text calls for, done or not.
ad_work = Table(
    "ad_work", metadata,
    key("ad_id"),
    key("enricher"),
    required("work_key"),
    optional("filled", Json),  # the cells that a language model's answer gave the ad
    Index(None, "work_key"),
)  # fmt: skip
