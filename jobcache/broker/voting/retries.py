"""When a task that failed is tried again. A stranger's word alone never holds work up for long."""

from jobcache import trust
from jobcache.contract import TaskError
from jobcache.store.tables import LaneRow, TaskRow
from jobcache.trust.policy import DAY, HOUR

FIRST_RETRY_SECONDS = 1.0  # Each further wait is six times longer.
_DEFAULT_PAUSE_SECONDS = 60.0
_NO_FAULT = ("declined", "unlisted")  # these say nothing against the source


def is_fault(error: TaskError) -> bool:
    """Whether a failure counts towards its lane's error rate."""
    return error.code not in _NO_FAULT


def back_off(
    task: TaskRow, lane: LaneRow, error: TaskError, device: trust.Device, now: float, window: float
) -> None:
    """Note a failure on its task, and set when the task is tried again. `window` is the longest wait."""
    from_a_list = lane.kind == "observe" and lane.reads is not None
    seconded = device.vouched or task.failed_by not in (None, device.cohort)
    task.failed_by = device.cohort
    if error.code == "declined":
        task.due_at = now + min(error.retry_after_seconds or _DEFAULT_PAUSE_SECONDS, HOUR / 4)
    elif error.code == "unlisted" and from_a_list and task.voters is None:
        task.listed = False
        task.due_at = None
        task.attempts = 0
        task.error = None  # The error is cleared until the source's list says more.
    else:
        first = FIRST_RETRY_SECONDS if error.retryable else HOUR
        longest = max(window, 30 * DAY) if seconded and not error.retryable else window
        wait = min(first * 6 ** min(task.attempts, 12), longest)
        task.due_at = now + max(wait, asked_pause(error, device))
        task.attempts = task.attempts + 1
        task.answered_at = now
        task.error = {"code": error.code, "message": error.message}


def asked_pause(error: TaskError, device: trust.Device) -> float:
    """How long a source asked everyone to stay away. A stranger's word is good for an hour."""
    asked = error.retry_after_seconds
    if asked is None:
        asked = _DEFAULT_PAUSE_SECONDS if error.code == "rate_limited" else 0
    return min(asked, DAY if device.vouched else HOUR)
