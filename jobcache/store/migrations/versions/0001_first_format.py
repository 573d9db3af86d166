"""The first format."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "actions",
        sa.Column("action_id", sa.Text, primary_key=True),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("details", sa.Text, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("undone_at", sa.Double),
        if_not_exists=True,
    )
    op.create_table(
        "ad_aliases",
        sa.Column("alias", sa.Text, primary_key=True),
        sa.Column("task_id", sa.Text, nullable=False),
        if_not_exists=True,
    )
    op.create_table(
        "ad_work",
        sa.Column("ad_id", sa.Text, primary_key=True),
        sa.Column("enricher", sa.Text, primary_key=True),
        sa.Column("work_key", sa.Text, nullable=False),
        sa.Column("filled", sa.Text),
        if_not_exists=True,
    )
    op.create_index("ad_work_by_work_key", "ad_work", ["work_key"], if_not_exists=True)
    op.create_table(
        "ads",
        sa.Column("ad_id", sa.Text, primary_key=True),
        sa.Column("task_id", sa.Text, nullable=False),
        sa.Column("role_id", sa.Text, nullable=False),
        sa.Column("org_id", sa.Text),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("language", sa.Text, nullable=False),
        sa.Column("cells", sa.Text, nullable=False),
        sa.Column("blanks", sa.Text),
        sa.Column("first_seen", sa.Double, nullable=False),
        sa.Column("changed_at", sa.Double),
        sa.Column("changed", sa.Text),
        sa.Column("closed_at", sa.Double),
        sa.Column("written_at", sa.Double, nullable=False),
        if_not_exists=True,
    )
    op.create_index("ads_by_role_id", "ads", ["role_id"], if_not_exists=True)
    op.create_table(
        "aggregates",
        sa.Column("aggregate_id", sa.Text, primary_key=True),
        sa.Column("reducer", sa.Text, nullable=False),
        sa.Column("min_cohort", sa.BigInteger, nullable=False),
        sa.Column("output", sa.Text, nullable=False),
        sa.Column("published_at", sa.Double, nullable=False),
        if_not_exists=True,
    )
    op.create_table(
        "annotations",
        sa.Column("ad_id", sa.Text, primary_key=True),
        sa.Column("version", sa.Text, nullable=False),
        sa.Column("asked_at", sa.Double, nullable=False),
        sa.Column("seniority", sa.Text),
        sa.Column("role_family", sa.Text),
        sa.Column("skills", sa.Text, nullable=False),
        sa.Column("latitude", sa.Double),
        sa.Column("longitude", sa.Double),
        sa.Column("search_text", sa.Text, nullable=False),
        sa.Column("sketch", sa.Text, nullable=False),
        sa.Column("blocks", sa.Text, nullable=False),
        sa.Column("loose_blocks", sa.Text, nullable=False),
        sa.Column("source", sa.BigInteger, nullable=False),
        sa.Column("variant", sa.BigInteger, nullable=False),
        sa.Column("site", sa.BigInteger, nullable=False),
        if_not_exists=True,
    )
    op.create_index("annotations_by_site", "annotations", ["site"], if_not_exists=True)
    op.create_table(
        "blocks",
        sa.Column("block", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("ad_ids", sa.Text, nullable=False),
        if_not_exists=True,
    )
    op.create_table(
        "candidates",
        sa.Column("candidate_id", sa.Text, primary_key=True),
        sa.Column("profile", sa.Text, nullable=False),
        if_not_exists=True,
    )
    op.create_table(
        "cohorts",
        sa.Column("cohort", sa.Text, primary_key=True),
        sa.Column("standing", sa.Text, nullable=False),
        if_not_exists=True,
    )
    op.create_table(
        "credentials",
        sa.Column("credential_id", sa.Text, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("secret_hash", sa.Text, nullable=False),
        sa.Column("issued_at", sa.Double, nullable=False),
        sa.Column("revoked_at", sa.Double),
        if_not_exists=True,
    )
    op.create_table(
        "devices",
        sa.Column("device_id", sa.Text, primary_key=True),
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("cohort", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("standing", sa.Text, nullable=False),
        sa.Column("added_at", sa.Double, nullable=False),
        sa.Column("seen_at", sa.Double),
        sa.Column("app_version", sa.Text),
        sa.Column("platform", sa.Text),
        sa.Column("offers", sa.Text),
        sa.Column("revoked_at", sa.Double),
        sa.Column("revoked_why", sa.Text),
        if_not_exists=True,
    )
    op.create_index("devices_by_seen_at", "devices", ["seen_at"], if_not_exists=True)
    op.create_table(
        "families",
        sa.Column("family", sa.Text, primary_key=True),
        sa.Column("standing", sa.Text, nullable=False),
        if_not_exists=True,
    )
    op.create_table(
        "hosts",
        sa.Column("host", sa.Text, primary_key=True),
        sa.Column("spent_until", sa.Double, nullable=False),
        sa.Column("paused_until", sa.Double, nullable=False),
        sa.Column("paused_by", sa.Text),
        if_not_exists=True,
    )
    op.create_table(
        "invitations",
        sa.Column("device_id", sa.Text, primary_key=True),
        sa.Column("token_hash", sa.Text, nullable=False),
        sa.Column("issuer", sa.Text, nullable=False),
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("cohort", sa.Text, nullable=False),
        sa.Column("new_cohort", sa.Boolean, nullable=False),
        sa.Column("vouched", sa.Boolean, nullable=False),
        sa.Column("invited_at", sa.Double, nullable=False),
        sa.Column("expires_at", sa.Double, nullable=False),
        sa.Column("used_at", sa.Double),
        sa.Column("withdrawn_at", sa.Double),
        if_not_exists=True,
    )
    op.create_index("invitations_by_cohort", "invitations", ["cohort"], if_not_exists=True)
    op.create_index("invitations_by_issuer", "invitations", ["issuer", "invited_at"], if_not_exists=True)
    op.create_table(
        "lanes",
        sa.Column("lane_id", sa.Text, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("task_class", sa.Text, nullable=False),
        sa.Column("adapter_id", sa.Text, nullable=False),
        sa.Column("source_id", sa.Text),
        sa.Column("reads", sa.Text),
        sa.Column("host", sa.Text),
        sa.Column("error_rate", sa.Double),
        sa.Column("habits", sa.Text),
        sa.Column("due_at", sa.Double),
        sa.Column("passed_by", sa.Text),
        sa.Column("passed_until", sa.Double),
        if_not_exists=True,
    )
    op.create_index("lanes_by_due_at", "lanes", ["due_at", "host"], if_not_exists=True)
    op.create_index("lanes_by_source_id", "lanes", ["source_id"], if_not_exists=True)
    op.create_table(
        "leases",
        sa.Column("lease_id", sa.Text, primary_key=True),
        sa.Column("lane_id", sa.Text, nullable=False),
        sa.Column("device_id", sa.Text, nullable=False),
        sa.Column("adapter_version", sa.Text, nullable=False),
        sa.Column("app_version", sa.Text, nullable=False),
        sa.Column("runtime", sa.Text, nullable=False),
        sa.Column("tasks", sa.Text, nullable=False),
        sa.Column("canaries", sa.Text),
        sa.Column("leased_at", sa.Double, nullable=False),
        sa.Column("expires_at", sa.Double, nullable=False),
        sa.Column("open_in", sa.Text),
        sa.Column("ended_at", sa.Double),
        sa.Column("receipts", sa.Text),
        sa.Column("counts", sa.Text),
        if_not_exists=True,
    )
    op.create_index("leases_by_open_in", "leases", ["open_in"], if_not_exists=True)
    op.create_table(
        "orgs",
        sa.Column("org_id", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("country_code", sa.Text),
        sa.Column("industry", sa.Text),
        sa.Column("alias_of", sa.Text),
        if_not_exists=True,
    )
    op.create_table(
        "pins",
        sa.Column("ad_id", sa.Text, primary_key=True),
        if_not_exists=True,
    )
    op.create_table(
        "roles",
        sa.Column("role_id", sa.Text, primary_key=True),
        sa.Column("language", sa.Text, nullable=False),
        sa.Column("cells", sa.Text, nullable=False),
        sa.Column("written_at", sa.Double, nullable=False),
        if_not_exists=True,
    )
    op.create_table(
        "score_events",
        sa.Column("device_id", sa.Text, primary_key=True),
        sa.Column("event_id", sa.Text, primary_key=True),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("steps", sa.Text, nullable=False),
        if_not_exists=True,
    )
    op.create_table(
        "settings",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("value", sa.Text, nullable=False),
        if_not_exists=True,
    )
    op.create_table(
        "sources",
        sa.Column("source_id", sa.Text, primary_key=True),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("reads", sa.Text, nullable=False),
        sa.Column("adapter_id", sa.Text, nullable=False),
        sa.Column("added_at", sa.Double, nullable=False),
        sa.Column("freshness_seconds", sa.Double),
        sa.Column("runs", sa.Text),
        sa.Column("read_at", sa.Double),
        sa.Column("listed_at", sa.Double),
        sa.Column("found", sa.BigInteger),
        sa.Column("complete", sa.Boolean),
        sa.Column("note", sa.Text),
        sa.Column("ttl_seconds", sa.Double),
        sa.Column("error_code", sa.Text),
        sa.Column("error_message", sa.Text),
        sa.Column("reading", sa.Text),
        sa.Column("reader", sa.Text),
        sa.Column("reading_at", sa.Double),
        if_not_exists=True,
    )
    op.create_table(
        "switches",
        sa.Column("kind", sa.Text, primary_key=True),
        sa.Column("target", sa.Text, primary_key=True),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("since", sa.Double, nullable=False),
        if_not_exists=True,
    )
    op.create_table(
        "tasks",
        sa.Column("task_id", sa.Text, primary_key=True),
        sa.Column("lane_id", sa.Text, nullable=False),
        sa.Column("source_id", sa.Text),
        sa.Column("also_in", sa.Text),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("ad_id", sa.Text),
        sa.Column("input", sa.Text),
        sa.Column("due_at", sa.Double),
        sa.Column("listed", sa.Boolean, nullable=False),
        sa.Column("attempts", sa.BigInteger, nullable=False),
        sa.Column("error", sa.Text),
        sa.Column("failed_by", sa.Text),
        sa.Column("answered_at", sa.Double),
        sa.Column("seen_at", sa.Double),
        sa.Column("seen_by", sa.Text),
        sa.Column("claim_digest", sa.Text),
        sa.Column("validators", sa.Text),
        sa.Column("belief", sa.Text),
        sa.Column("voters", sa.Text),
        sa.Column("rounds", sa.BigInteger),
        if_not_exists=True,
    )
    op.create_index("tasks_by_lane_id", "tasks", ["lane_id", "due_at"], if_not_exists=True)
    op.create_table(
        "texts",
        sa.Column("text_id", sa.Text, primary_key=True),
        sa.Column("body", sa.Text, nullable=False),
        if_not_exists=True,
    )
    op.create_table(
        "uploads",
        sa.Column("device_id", sa.Text, primary_key=True),
        sa.Column("day", sa.BigInteger, nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),
        if_not_exists=True,
    )
    op.create_table(
        "usage",
        sa.Column("shard", sa.Text, primary_key=True),
        sa.Column("day", sa.Text, primary_key=True),
        sa.Column("revisions", sa.BigInteger, nullable=False),
        sa.Column("request_units", sa.Double, nullable=False),
        if_not_exists=True,
    )
    op.create_table(
        "votes",
        sa.Column("task_id", sa.Text, primary_key=True),
        sa.Column("vote_id", sa.Text, primary_key=True),
        sa.Column("device_id", sa.Text, nullable=False),
        sa.Column("cohort", sa.Text, nullable=False),
        sa.Column("adapter_id", sa.Text, nullable=False),
        sa.Column("adapter_version", sa.Text, nullable=False),
        sa.Column("cast_at", sa.Double, nullable=False),
        sa.Column("answer", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("claim", sa.Text),
        sa.Column("evidence", sa.Text),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("decided_at", sa.Double),
        sa.Column("round", sa.BigInteger),
        sa.Column("reason", sa.Text),
        sa.Column("left_out_by", sa.Text),
        if_not_exists=True,
    )
    op.create_index("votes_by_device_id", "votes", ["device_id", "cast_at"], if_not_exists=True)
    op.create_table(
        "work_cache",
        sa.Column("work_key", sa.Text, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("vector", sa.LargeBinary),
        sa.Column("fields", sa.Text),
        sa.Column("done_at", sa.Double, nullable=False),
        if_not_exists=True,
    )
    store_id = f'"{secrets.token_hex(8)}"'
    op.execute(f"INSERT INTO settings (name, value) VALUES ('store_id', '{store_id}') ON CONFLICT DO NOTHING")
