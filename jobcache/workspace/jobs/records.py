"""A job's private record: what it may hold, and how it resolves over the shared projection."""

import tomllib
from contextlib import suppress
from datetime import date
from importlib.resources import files
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field, create_model

from jobcache.contract import FIELDS, BadInput, field_spec, normalize_url
from jobcache.workspace.storage.inputs import Input, Label, Prose, checked
from jobcache.workspace.storage.projections import Origin, Projection
from jobcache.workspace.storage.shapes import JOB_TEXTS, Revision

StatusName = Literal["saved", "applied", "interview", "offer", "rejected", "archived"]
STATUSES: tuple[str, ...] = get_args(StatusName)
_STATUS_MEANT = {
    word: status
    for status, words in tomllib.loads((files(__package__) / "statuses.toml").read_text("utf-8")).items()
    for word in words
}
_USUAL_NAMES = {"notes": "application_notes", "rating": "evaluation", "stage": "status"}

MAX_COLUMNS = 50  # of one job
MAX_CUSTOM_LENGTH = 2000

SHOWN = tuple(name for name in FIELDS if name not in ("raw", "description_html"))
OVERRIDABLE = tuple(name for name in SHOWN if name != "url")


def status_meant(value: Any) -> Any:
    """Our name for a status, however a person or another tracker spells it."""
    word = " ".join(value.lower().split()) if isinstance(value, str) else None
    return _STATUS_MEANT.get(word, word) if word else value


def _not_taken(name: str) -> str:
    if name in BUILT_IN:
        raise ValueError(f"`{name}` is a built-in column; choose another name")
    return name


Status = Annotated[StatusName, BeforeValidator(status_meant)]
Rating = Annotated[int, Field(ge=1, le=5)]
Number = Annotated[int, Field(gt=-(2**53), lt=2**53)] | float
CustomValue = bool | Number | str
ShortText = Annotated[str, Field(max_length=MAX_CUSTOM_LENGTH)]
CustomChanges = dict[Annotated[Label, AfterValidator(_not_taken)], ShortText | bool | Number | None]


class Record(Input):
    """`jobs[job_id]` in the document. Limits apply to changes, never here: what is stored is shown."""

    url: Annotated[str, AfterValidator(lambda url: url and normalize_url(url) and url)]  # Empty if none.
    removed: date | None = None
    status: Status = "saved"
    history: dict[StatusName, date] = {}  # noqa: RUF012 (pydantic copies it)
    evaluation: Rating | None = None
    follow_up: date | None = None
    eval_reasoning: str = ""
    application_notes: str = ""
    tailored_cv: str = ""
    tailored_cl: str = ""
    custom_columns: dict[str, CustomValue | None] = {}  # noqa: RUF012
    overrides: dict[str, Any] = {}  # noqa: RUF012


class _PrivateChanges(Input):
    status: Status = "saved"
    history: dict[StatusName, date | None] = Field(default={}, description="Null removes a day.")
    evaluation: Rating | None = Field(default=None, description="From 1 to 5.")
    follow_up: date | None = None
    position: float = Field(default=0, description="Jobs are listed from the lowest.")
    eval_reasoning: Prose | Revision | None = None
    application_notes: Prose | Revision | None = None
    tailored_cv: Prose | Revision | None = None
    tailored_cl: Prose | Revision | None = None
    custom_columns: CustomChanges = Field(default={}, description="Null removes a value.")


class _Resolved(Input):
    job_id: str
    status: StatusName
    history: dict[StatusName, date] = Field(description="The day on which each status was reached.")
    evaluation: int | None
    follow_up: date | None
    position: float
    eval_reasoning: str = ""
    application_notes: str = ""
    tailored_cv: str = ""
    tailored_cl: str = ""
    custom_columns: dict[str, CustomValue]
    overridden: list[str] = Field(description="The fields whose value is the workspace's own.")
    inherited: dict[str, Any] = Field(default={}, description="What the ad says in those fields.")
    ad_status: Literal["open", "expired", "closed", "withdrawn"] | None
    ad_origin: Origin
    problem: str | None = Field(description="Why the ad could not be read.")


def _ad_fields(names: tuple[str, ...]) -> Any:
    types = {"text": str, "number": float, "date": str, "list": list[str]}
    return {n: (types[FIELDS[n].type] | None, Field(None, description=FIELDS[n].about)) for n in names}


Job = create_model("Job", __base__=_Resolved, **_ad_fields(SHOWN))
BUILT_IN = {*Job.model_fields, "applied_on"}  # the last is a column of the frame
Found = create_model("Found", job_id=(str | None, None), **_ad_fields(SHOWN))
if TYPE_CHECKING:
    JobChanges = _PrivateChanges
else:
    JobChanges = create_model("JobChanges", __base__=_PrivateChanges, **_ad_fields(OVERRIDABLE))


def summary(job: dict[str, Any]) -> dict[str, Any]:
    """A resolved job without its long texts, for lists."""
    short = job.copy()
    for name in ("description", "inherited", *JOB_TEXTS):
        del short[name]
    return short


def checked_changes(values: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Split a caller's values into valid private ones and normalized overrides."""
    overrides = {n: _normalized(n, v) for n, v in values.items() if n not in _PrivateChanges.model_fields}
    private = checked(_PrivateChanges, {n: v for n, v in values.items() if n not in overrides})
    return {name: value for name, value in private if name in values}, overrides


def _normalized(name: str, value: Any) -> Any:
    if name not in OVERRIDABLE:
        if name in FIELDS:
            raise BadInput(f"`{name}` can't be changed.")
        if name in _USUAL_NAMES:
            raise BadInput(f"A job has no `{name}`: did you mean `{_USUAL_NAMES[name]}`?")
        try:
            field_spec(name)
        except BadInput as error:
            own = ", ".join(_PrivateChanges.model_fields)
            raise BadInput(f"{error} (A job also has {own}.)") from None
    if value is None or value == [] or (isinstance(value, str) and not value.strip()):
        return None
    try:
        return FIELDS[name].normalize(value.isoformat() if isinstance(value, date) else value)
    except ValueError as error:
        raise BadInput(f"{name}: {error}") from None


def resolve(
    job_id: str, record: Record, position: float, projection: Projection, today: str
) -> dict[str, Any]:
    """The read chain. The shared side has put the ad over its role; here the workspace goes over both."""
    shared = projection.values
    overrides = {n: v for n, v in _valid(record.overrides).items() if v != shared.get(n)}
    job = {"job_id": job_id, **dict(zip(SHOWN, map(shared.get, SHOWN), strict=True)), **overrides}
    return job | {
        "url": normalize_url(record.url) if record.url else None,
        "status": record.status,
        "history": {status: day.isoformat() for status, day in record.history.items()},
        "evaluation": record.evaluation,
        "follow_up": record.follow_up and record.follow_up.isoformat(),
        "position": position,
        **{name: getattr(record, name) for name in JOB_TEXTS},
        "custom_columns": {name: value for name, value in record.custom_columns.items() if value is not None},
        "overridden": sorted(overrides),
        "inherited": {name: shared.get(name) for name in overrides},
        "ad_status": _ad_status(projection, job["valid_through"], today),
        "ad_origin": projection.origin,
        "problem": projection.problem,
    }


def _ad_status(projection: Projection, valid_through: str | None, today: str) -> str | None:
    if projection.origin == "withdrawn":
        return "withdrawn"
    if projection.closed:
        return "closed"
    if valid_through and valid_through[:10] < today:
        return "expired"
    return "open" if projection.values else None


def _valid(overrides: dict[str, Any]) -> dict[str, Any]:
    valid = {}
    for name, value in overrides.items():
        with suppress(BadInput):
            valid[name] = _normalized(name, value)
    return valid
