"""A few short ads in real languages, for the tests that run real models."""

NURSE = {
    "title": "Intensive Care Nurse",
    "language": "en",
    "description": "You care for critically ill patients on our twelve-bed ward, monitor their "
    "ventilation and support their families. You have a nursing degree and enjoy working shifts in a team.",
}
NURSE_IN_GERMAN = {
    "title": "Pflegefachkraft Intensivstation (m/w/d)",
    "language": "de",
    "description": "Sie pflegen schwer kranke Patienten auf unserer Station mit zwölf Betten, überwachen die "
    "Beatmung und begleiten die Angehörigen. Sie haben ein Pflegeexamen und arbeiten gern im "
    "Schichtdienst im Team.",
}
COOK_IN_GERMAN = {
    "title": "Koch (m/w/d)",
    "language": "de",
    "description": "Sie kochen täglich frische Mahlzeiten für unsere Patienten und Mitarbeiter, planen den "
    "Speiseplan und bestellen die Zutaten. Sie haben eine Ausbildung als Koch und arbeiten gern im Team.",
}
