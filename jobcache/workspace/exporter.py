"""The candidate exporter: the one way in which anything from the quarry leaves a workspace."""

import re
import secrets
from dataclasses import dataclass

from jobcache.contract import BadInput
from jobcache.contract.gateway import CandidateExport, CandidateProfile
from jobcache.workspace.jobs.quarry import Quarry, languages
from jobcache.workspace.jobs.tracker import Tracker
from jobcache.workspace.storage.document import Document
from jobcache.workspace.storage.outbox import Outbox

_SKILLS = re.compile(
    r"skill|kenntnis|fähigkeit|kompetenz|compétence|vaardighe|habilidad|competen", re.IGNORECASE
)
MAX_SKILL_WORDS = 4  # anything longer is prose, which might name someone


@dataclass(frozen=True)
class CandidateState:
    """What could be shared, and what has been."""

    preview: CandidateProfile  # what consent would send now
    exported: CandidateProfile | None  # what was consented to; later edits don't follow it
    waiting: bool  # the shared side has yet to hear of the last consent or withdrawal


class CandidateExporter:
    """Shares a profile of skills, languages and countries, with the user's consent."""

    def __init__(self, document: Document, tracker: Tracker, outbox: Outbox) -> None:
        self._document, self._file, self._tracker, self._outbox = document, document.file, tracker, outbox

    def preview(self) -> CandidateProfile:
        """The profile that consent would send now."""
        spoken = languages(self._document, "cv")
        lists = [
            entry.text or entry.title
            for language in spoken
            for entry in Quarry(self._document, "cv", language).entries()
            if _SKILLS.search(entry.section)
        ]
        phrases = (phrase.strip(" -*.\t\r\0") for text in lists for phrase in re.split(r"[,;\n•]", text))
        skills = dict.fromkeys(p for p in phrases if 0 < len(p) <= 60 and len(p.split()) <= MAX_SKILL_WORDS)
        ads = [self._tracker.projections[row["url"]].values for row in self._tracker.rows()]
        countries = sorted({ad["country_code"] for ad in ads if ad.get("country_code")})
        return CandidateProfile(skills=[*skills][:100], languages=spoken[:50], countries=countries[:250])

    def state(self) -> CandidateState:
        export = self._export()
        waiting = bool(self._outbox.waiting("export_candidate"))
        return CandidateState(self.preview(), export.profile if export else None, waiting)

    def export(self, *, consent: CandidateProfile) -> None:
        """Send the profile. Consent is given by passing the preview, so nothing goes that was not seen."""
        with self._document.editing():
            if consent != self.preview():
                raise BadInput("Consent must name the current preview. Look at it again, then pass that.")
            export = self._export()
            self._queue(export.handle if export else secrets.token_hex(16), consent)

    def withdraw(self) -> None:
        """Have the next sync delete the shared profile."""
        with self._document.editing():
            if export := self._export():
                self._queue(export.handle, None)

    def _queue(self, handle: str, profile: CandidateProfile | None) -> None:
        export = CandidateExport(handle=handle, profile=profile).model_dump()
        with self._document.editing() as change:
            self._file.put("candidate", export if profile else None)
            self._outbox.put("export_candidate", handle, export)
            change.beyond_jobs = True

    def _export(self) -> CandidateExport | None:
        held = self._file.get("candidate")
        return CandidateExport.model_validate(held) if held else None
