"""The operator's orders, as messages: the same ones work on a store and over HTTP.

Each runs in one transaction. A preview is that transaction, rolled back, so it can't be wrong about
what would happen.
"""

from collections import Counter
from contextlib import suppress
from datetime import UTC, date, datetime, time
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue
from sqlalchemy import Select, func, select

from jobcache import trust
from jobcache.broker.access import enrollment
from jobcache.broker.admin import controls
from jobcache.broker.admin.undo import undo
from jobcache.broker.ads import sources
from jobcache.broker.ads.replay import queue_replays
from jobcache.broker.core import Broker
from jobcache.broker.enrichment import configuration, regrouping
from jobcache.broker.state import devices
from jobcache.broker.state.actions import log_action
from jobcache.broker.state.queue import shorten_waits
from jobcache.broker.state.settings import Settings
from jobcache.broker.state.transaction import Transaction
from jobcache.broker.voting import rollback
from jobcache.contract import BadInput, Model
from jobcache.contract.base import Line, Name, Url
from jobcache.contract.enrichment import Grouping, OwnSkills, PackName
from jobcache.store import tables
from jobcache.store.enrichment import read_settings
from jobcache.store.rows import by_key, read
from jobcache.store.tables import lanes, leases, tasks, votes
from jobcache.trust.policy import DAY

Moment = Annotated[datetime, AfterValidator(lambda moment: moment.replace(tzinfo=moment.tzinfo or UTC))]


def _through_the_day(moment: object) -> object:
    """As the end of a span, a bare date includes that whole day."""
    with suppress(ValueError):
        return datetime.combine(date.fromisoformat(str(moment)), time.max)
    return moment


class Outcome(Model):
    """What an order did. A preview did nothing, and has no `action_id` to undo."""

    effect: dict[str, JsonValue] = Field(default_factory=dict)
    action_id: str | None = None


class AddSources(Model):
    """Have the fleet read these sources, and keep them fresh."""

    order: Literal["add"] = "add"
    urls: list[Url] = Field(min_length=1, max_length=100_000)
    freshness_seconds: float | None = Field(default=None, gt=0, le=1e9)

    def apply(self, tx: Transaction, reason: str) -> Outcome:
        known = by_key(tx.db, tables.sources, map(sources.source_id, self.urls))
        named = sources.add_sources(tx, self.urls, self.freshness_seconds)
        if self.freshness_seconds:
            shorten_waits(tx, self.freshness_seconds, tables.sources.c.source_id.in_(known))
        return Outcome(effect={"sources added": len(named) - len(known), "known already": len(known)})


class Switch(Model):
    """Stop some work, or let it go on."""

    order: Literal["pause", "resume"]
    kind: controls.Switch
    target: Line = ""

    def apply(self, tx: Transaction, reason: str) -> Outcome:
        throw = controls.switch_off if self.order == "pause" else controls.switch_on
        action_id = throw(tx, self.kind, self.target, reason)
        affected = select(lanes.c.lane_id)
        match self.kind:
            case "source":
                affected = affected.where(lanes.c.source_id == sources.find_source(tx, self.target).source_id)
            case "adapter":
                affected = affected.where(lanes.c.adapter_id == self.target.partition("@")[0])
            case "task_class":
                affected = affected.where(lanes.c.task_class == self.target)
        scheduled = select(tasks.c.task_id).where(tasks.c.lane_id.in_(affected), tasks.c.due_at.is_not(None))
        leased = select(leases.c.lease_id).where(leases.c.open_in.in_(affected), leases.c.expires_at > tx.now)
        effect: Any = {"scheduled tasks": _count(tx, scheduled), "open leases": _count(tx, leased)}
        return Outcome(effect=effect, action_id=action_id)


class Standing(Model):
    """Change how far one device is believed."""

    order: Literal["vouch", "unvouch", "revoke", "reinstate"]
    device: Name

    def apply(self, tx: Transaction, reason: str) -> Outcome:
        match self.order:
            case "revoke":
                action_id = enrollment.revoke(tx, self.device, reason)
            case "reinstate":
                action_id = devices.reinstate(tx, self.device, reason)
            case _:
                action_id = devices.vouch(tx, self.device, reason, vouched=self.order == "vouch")
        admitted = select(votes.c.task_id).where(
            votes.c.device_id == self.device, votes.c.state == "admitted", votes.c.left_out_by.is_(None)
        )
        return Outcome(effect={"its admitted votes, which stand": _count(tx, admitted)}, action_id=action_id)


class RollBack(Model):
    """Leave out the votes that match everything given."""

    order: Literal["rollback"] = "rollback"
    device: Name | None = None
    cohort: Name | None = None
    adapter: Name | None = None
    since: Moment | None = None
    until: Annotated[Moment | None, BeforeValidator(_through_the_day)] = None

    def apply(self, tx: Transaction, reason: str) -> Outcome:
        done = rollback.roll_back(tx, rollback.Selection(**self.model_dump(exclude={"order"})), reason)
        effect: Any = {
            "votes left out": done.votes,
            "values reverted": done.reverted,
            "values removed": done.removed,
            "ads kept, as they can't be read again": done.kept,
            "tasks to read again": done.reread,
        }
        return Outcome(effect=effect, action_id=done.action_id)


class SetPolicy(Model):
    """Replace the trust policy."""

    order: Literal["policy"] = "policy"
    policy: dict[str, JsonValue]
    over_budget: bool = False  # Load it even if it failed its own study.

    def apply(self, tx: Transaction, reason: str) -> Outcome:
        policy = trust.Policy.parse(self.policy)
        effect = _changes(tx.policy, policy)
        if policy.missed_its_budget:
            failed = "own study did not show it to be within its error budget"
            if not self.over_budget:
                raise BadInput(
                    f"This policy's {failed}, so it was not loaded. Tune it again with more seeds or larger "
                    "fleets, or insist with --over-budget (`over_budget=True` in Python)."
                )
            effect["warning"] = f"its {failed}"
        return Outcome(effect=effect, action_id=controls.set_policy(tx, policy, reason))


class Configure(Model):
    """Change some of the broker's settings."""

    order: Literal["configure"] = "configure"
    settings: dict[str, JsonValue]

    def apply(self, tx: Transaction, reason: str) -> Outcome:
        if unknown := sorted(self.settings.keys() - Settings.model_fields.keys()):
            raise BadInput(f"{unknown[0]!r} is not a setting. They are: {', '.join(Settings.model_fields)}")
        effect = _changes(tx.settings, tx.settings.but(**self.settings))
        return Outcome(effect=effect, action_id=controls.configure(tx, reason, **self.settings))


class Enrich(Model):
    """What is left out stays as it is."""

    order: Literal["enrich"] = "enrich"
    grouping: Grouping | None = None
    skills: OwnSkills | None = None
    pack: PackName | Literal["none"] | None = None
    extract: bool | None = None

    def apply(self, tx: Transaction, reason: str) -> Outcome:
        wanted = {name: value for name, value in self if name != "order" and value is not None}
        before = read_settings(tx.db)
        action_id = configuration.configure(
            tx, reason, **(wanted | {"pack": None} if self.pack == "none" else wanted)
        )
        after = read_settings(tx.db)
        effect = _changes(before.grouping, after.grouping) | _changes(before, after)
        if before.skills != after.skills:
            effect["your own skills"] = f"{len(before.skills)} → {len(after.skills)}"
        effect |= {f"{kind} tasks": left["tasks"] for kind, left in configuration.waiting(tx).items()}
        return Outcome(effect=effect, action_id=action_id)


class Regroup(Model):
    """Put an ad in a role or, with no role named, in a new one of its own."""

    order: Literal["regroup"] = "regroup"
    ad_id: Name
    role_id: Name | None = None

    def apply(self, tx: Transaction, reason: str) -> Outcome:
        if self.role_id:
            regrouping.move(tx, self.ad_id, self.role_id, reason)
        return Outcome(effect={"its role": self.role_id or regrouping.split(tx, self.ad_id, reason)})


class Synthesize(Model):
    """Fill the blanks of a role's ads with the values that most of them hold."""

    order: Literal["synthesize"] = "synthesize"
    role_id: Name

    def apply(self, tx: Transaction, reason: str) -> Outcome:
        gains = regrouping.synthesize(tx, self.role_id, reason)
        return Outcome(effect={f"{ad_id} gains": ", ".join(fields) for ad_id, fields in gains.items()})


class Alias(Model):
    """Make one employer's name stand for another's or, with none, for itself."""

    order: Literal["alias"] = "alias"
    name: Line
    of: Line | None = None

    def apply(self, tx: Transaction, reason: str) -> Outcome:
        return Outcome(effect={"ads to group again": regrouping.alias(tx, self.name, self.of, reason)})


class SetVersion(Model):
    """Put an adapter's version on probation, promote it, or bar it."""

    order: Literal["version"] = "version"
    adapter: Name
    version: Name
    status: controls.VersionStatus

    def apply(self, tx: Transaction, reason: str) -> Outcome:
        if self.status != "probation":  # a mistyped promotion would outdate every device
            devices.check_adapter(tx, f"{self.adapter}@{self.version}")
        action_id = controls.set_version(tx, self.adapter, self.version, self.status, reason)
        active = select(tables.devices.c.offers).where(
            tables.devices.c.seen_at > tx.now - DAY, tables.devices.c.revoked_at.is_(None)
        )
        offered = Counter((row.offers or {}).get(self.adapter) for row in read(tx.db, active))
        effect: Any = {f"active devices with {name}": count for name, count in offered.items() if name}
        return Outcome(effect={f"{self.adapter}@{self.version}": self.status} | effect, action_id=action_id)


class ReplayEvidence(Model):
    """Have an adapter's new version read its ads again from their kept responses."""

    order: Literal["replay"] = "replay"
    adapter: Name

    def apply(self, tx: Transaction, reason: str) -> Outcome:
        counts = queue_replays(tx, self.adapter)
        log_action(tx, "replay", reason, subject=self.adapter, **counts)
        return Outcome(
            effect={"ads to replay": counts["replayed"], "ads to fetch again": counts["refetched"]}
        )


class Undo(Model):
    """Reverse one logged action."""

    order: Literal["undo"] = "undo"
    action_id: Name

    def apply(self, tx: Transaction, reason: str) -> Outcome:
        action_id = undo(tx, self.action_id, reason)
        undone = by_key(tx.db, tables.actions, [self.action_id])[self.action_id]
        return Outcome(effect={"undoes": f"{undone.kind}: {undone.reason}"}, action_id=action_id)


class Instruction(Model):
    """An order and why. Without a reason it is a preview."""

    do: Annotated[
        AddSources
        | Switch
        | Standing
        | RollBack
        | SetPolicy
        | Configure
        | Enrich
        | Regroup
        | Synthesize
        | Alias
        | SetVersion
        | ReplayEvidence
        | Undo,
        Field(discriminator="order"),
    ]
    reason: Line | None = None

    def carry_out(self, broker: Broker) -> Outcome:
        """Apply the order in one transaction, which a preview rolls back."""
        if self.reason is None:
            return Outcome(effect=broker.dry_run(self.do.apply, "a preview").effect)
        outcome = broker.write(self.do.apply, self.reason)
        broker.store.checkpoint()
        return outcome


def _count(tx: Transaction, query: Select[Any]) -> int:
    return int(read(tx.db, select(func.count()).select_from(query.subquery()))[0][0])


def _changes(before: Model, after: Model) -> dict[str, JsonValue]:
    return {
        name: f"{old} → {new}"
        for (name, old), (_, new) in zip(before, after, strict=True)
        if old != new and name not in ("provenance", "tuned_on", "grouping", "skills")
    }
