"""Facts under labels that each employer chooses, such as Greenhouse's metadata."""

import re
from collections.abc import Iterable

from jobcache.kit.base.nodes import Node
from jobcache.kit.base.parsed import ParsedAd

# A label only says where to look: a value that is no term of the field, such as a seniority, is left out.
LABELS = {
    "organization": r"company|employer|unternehmen|entreprise|empresa",
    "locality": r"city|town|stadt|ort|ville|ciudad",
    "region": r"state|province|state ?/ ?province|bundesland",
    "country_code": r"country|country ?/ ?region|land|pays|país",
    "location": r"(job |primary )?location|standort",
    "remote": r"(work|workplace|location|remote)( (location|type|model?|arrangement|status))?|arbeitsmodell",
    "employment_type": r"(employment|job|contract|time|position) type|(work )?schedule|vertragsart",
}


def take_labelled(ad: ParsedAd, label: str, value: Node, fields: Iterable[str] = LABELS) -> None:
    for name in fields:
        if value.text and re.fullmatch(LABELS[name], label.rstrip(":?"), re.IGNORECASE):
            ad.take(value, **{name: ""})
