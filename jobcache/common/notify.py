"""Send a message by e-mail, chat or webhook, through Apprise.

The addresses come from the environment, since they hold passwords and tokens. No message repeats them.
"""

import logging
import os
import re
from pathlib import Path

from jobcache.contract import BadInput, JobcacheError

VARIABLE = "JOBCACHE_NOTIFY"

# Chat services read `@everyone` and `<!channel>` as calls for attention, and an ad may contain either.
_MENTION = re.compile(r"(?<![\w/])@(?=\w)|<(?=[!@#])")
_WORD_JOINER = "\u2060"


class NotDelivered(JobcacheError):
    """A service refused the message, or could not be reached."""


def is_configured() -> bool:
    """Whether JOBCACHE_NOTIFY names any address."""
    return bool(os.environ.get(VARIABLE, "").strip())


def notify(title: str, body: str, attachment: Path | None = None) -> None:
    """Send plain text to each address in JOBCACHE_NOTIFY, with the file where the service takes files."""
    import apprise

    logging.getLogger("apprise").disabled = True  # Its log quotes addresses.
    services = apprise.Apprise()
    if not is_configured() or not services.add(os.environ[VARIABLE]):
        raise BadInput(f"{VARIABLE} should hold Apprise addresses, such as mailtos://user:password@host.")
    results = services.notify(
        title=_without_mentions(" ".join(title.split())),
        body=_without_mentions(body),
        body_format=apprise.NotifyFormat.TEXT,
        attach=str(attachment) if attachment else None,
    )
    if not results:
        failed = ", ".join(result.name for result in results if not result)
        raise NotDelivered(f"The message was not delivered by {failed}. Check {VARIABLE}.")


def _without_mentions(text: str) -> str:
    return _MENTION.sub(rf"\g<0>{_WORD_JOINER}", text)
