"""The SQL that turns stored states into the tables that users see.

`states` has a row for each ad at the snapshot's time. The macros `day` and `stale_before` belong to that
time too, and `moment` is the time itself if it lies in the past. All are named with their schema, so that no
table of a user's can take their place.
"""

from jobcache.query.frames import ANNOTATED, ROLE_FIELDS, columns_for
from jobcache.store.ads import LONG_FIELDS

TODAY = """
    from internal.addition where role_id is not null
    union all from internal.base anti join internal.addition using (key)
"""

# The last state in the log's order stands, unless an imported one is later than the ad's last sighting.
# A store from before the log doesn't know when it saw its ads, so one that was seen later counts as seen.
CHOSEN_VERSIONS = """
    with latest as (
        select
            key,
            max(seq) filter (not is_import) as logged_seq,
            arg_max(since, seq) filter (not is_import) as logged_since,
            arg_max(seq, since) filter (is_import) as imported_seq,
            max(since) filter (is_import) as imported_since,
            min(since) filter (is_import) as first_imported
        from internal.versions where since <= internal.moment() group by key
    ), sighted as (
        select latest.*, coalesce(
            earlier.last_seen,
            if(today.key is null, logged_since, least(today.last_seen, internal.moment()))
        ) as seen
        from latest
        left join internal.earlier_sightings earlier using (key)
        left join internal.today on today.key = latest.key
    )
    select
        key,
        coalesce(logged_seq is null or epoch_ms(imported_since) > epoch_ms(seen) + 1, false) as is_import,
        if(is_import, imported_seq, logged_seq) as seq,
        if(is_import, imported_since, logged_since) as since,
        if(is_import, imported_since, seen) as last_seen,
        first_imported
    from sighted
"""

THEN = """
    select versions.* exclude (since, seq, is_import)
        replace (least(first_seen, first_imported) as first_seen),
        chosen.last_seen
    from internal.versions join internal.chosen using (key, seq, since, is_import)
    where role_id is not null
"""

# An ad is on the market from its own date, if that is before we first saw it, until it was last known open.
WITH_STATUS = """
    select *,
        case
            when closed_at is not null then 'closed'
            when valid_through < internal.day() then 'expired'
            when last_seen < internal.stale_before() then 'stale'
            else 'open'
        end as status,
        least(first_seen, make_timestamptz(epoch_us(posted_at))) as opened,
        least(coalesce(closed_at, last_seen), make_timestamptz(epoch_us(valid_through + 1))) as ended,
        greatest(epoch_us(ended) - epoch_us(opened), 0) / 86400e6 as days_open
    from {states}
"""

_NEWEST = "(-epoch_us(first_seen), ad_id)"

# A repost is an ad that appears once an earlier ad of its role has closed, or in the same reading.
# Ads that appear on one day, such as one for each town, are one repost.
ROLES = f"""
    select
        role_id,
        if(bool_or(status = 'open'), 'open', max(status)) as status,
        count(*) as ads,
        count(*) filter (status = 'open') as open_ads,
        min(first_seen) as first_seen,
        max(last_seen) as last_seen,
        greatest(epoch_us(max(ended)) - epoch_us(min(opened)), 0) / 86400e6 as days_open,
        count(distinct epoch_us(first_seen) // 86400000000) filter (epoch_us(first_seen) > reposted_after)
            as reposts,
        list_sort(list_distinct(list(language))) as languages,
        list(ad_id order by {_NEWEST}) as ad_ids,
        list(url order by {_NEWEST}) as urls,
        {", ".join(f'arg_min("{name}", {_NEWEST}) as "{name}"' for name in ANNOTATED)},
        {", ".join(f'first(if(role is null, "{name}", role."{name}")) as "{name}"' for name in ROLE_FIELDS)}
    from internal.keyed_ads left join (
        select role_id, greatest(
            epoch_us(min(closed_at)) - 86400000000,
            (epoch_us(min(closed_at)) + epoch_us(arg_min(first_seen, closed_at))) // 2
        ) as reposted_after
        from internal.states where closed_at is not null group by role_id
    ) using (role_id)
    group by role_id
"""

# Descriptions are most of a store, so DuckDB asks for them only when a query reaches them.
ADS = "select {} from internal.keyed_ads".format(
    ", ".join(
        f"text_of({name}) as {name}" if name in LONG_FIELDS else f'"{name}"' for name in columns_for(None)
    )
)

CHANGES = f"""
    select * replace (
        if(field in {LONG_FIELDS}, text_of(before), before) as before,
        if(field in {LONG_FIELDS}, text_of(after), after) as after
    )
    from internal.keyed_changes
"""
