"""What a column's name hints at. A hint settles only what the cells leave open."""

import re

from osa_bridge.cohort.table import Column
from osa_bridge.cohort.units import unit_named

_SUBJECT = "pat|patient|subj|subject|usubj|record|participant|study|case|child|person|chart|p|s"
_AGE = "age|edad|alter|âge|idade|età|leeftijd"
_HINTS = {
    "subject id": rf"^({_SUBJECT}) ?(id|no|nr|num|number|code)$|"
    r"^(subject|patient|participant|record|mrn|seqn)$",
    "id": r"(^| )(id|uid|uuid|mrn|seqn|identifier)$|^id( |$)",
    "serial": r"\b(number|no|nr|num|code|ref|reference)$",
    "private": r"\b((first|last|sur|full|given|family) ?name|initials|e ?mail|address|post ?code|"
    r"(tele)?phone( number| no)?$|postal code|zip ?(code)?|ssn|nhs (number|no))\b|(^| )name$",
    "text": r"\b(comments?|notes?|remarks?|text|specify|describe|description)\b",
    "date": r"^(?!.*\b(age|since)\b).*(\b(date|dob|timestamp|birthdate|birthday)\b|"
    r"\b(day|month|year) (of )?birth\b|\bbirth (day|month|year)\b)",
    "year": r"\b(year|yr)\b",
    "birth date": r"^(?!.*\b(mother|father|parent|maternal))(.* )?"
    r"(dob|d o b|birth ?date|date (of )?birth|birthday|born)$",
    "visit date": r"\b(visit|clinic|screening|assessment|exam|examination|baseline|seen)\b",
    "age": rf"\b({_AGE})\b",
    "another age": r"\b(mother|maternal|father|paternal|parent(al)?|carer|caregiver|gestation(al)?|"
    r"onset|first|start(ed)?|began|bone)s?\b",
    "quantity": rf"^(?!.*\b(group|band|category|cat|code|score|item|q\d+)\b).*(\b({_AGE}|hours|"
    r"hrs|minutes|count|number of|num|no of|how many|siblings|children|episodes|visits|"
    r"infections|awakenings|pregnancies|duration|(nights|days|times) (per|a))\b|^n \w\w)",
    "category": r"\b(race|ethnicity|marital|site|clinic|centre|center|region)"
    r"( ?\d+| (code|id|no|number|status|group|cat|category|type|name|of .*))?$",
    "duration": r"^(?!.*\b(bed ?time|wake|waking|start|end|lights)\b).*\b(duration|hours|hrs|tst|"
    r"latency|waso|mm ss|length|slept|asleep|total|screen time|time in bed)\b|^sleep$",
    "in hours": r"^(?!.*\b(latency|waso|awake|rem|n[1-3]|sws|below|under|apno?eas?)\b).*\b(tst|"
    r"slept|time asleep|screen time|time in bed|total sleep|sleep (duration|length|time)|"
    r"(duration|length) of sleep|hours|hrs|hh? mm)\b|^sleep$",
    "never zero": r"^(?!.*\b(z|sds?|change|gain|loss|diff|delta|\w*centile|score|below|time)\b).*"
    r"\b(weight|wt|height|ht|bmi|neck|waist|chol|cholesterol|glucose|bp|sbp|dbp|systolic|"
    r"diastolic|blood pressure|pulse|heart rate|spo2|sp o2|saturation|temperature)\b",
    "signed": r"\b(mm|z|sds?|change|diff|difference|delta|overjet|overbite|excess)\b",
    "to a hundred": r"\b(\w*centile|percent|percentage|pct|vas|spo2|saturation|efficiency)\b",
    "apnea index": r"\b(o ?ahi|ahi|rdi|rei|apno?ea hypopno?ea index)\b",
    "follow-up": r"^if (yes|so)\b",
}
_PATTERNS = {hint: re.compile(pattern) for hint, pattern in _HINTS.items()}
_UNIT = re.compile(
    r"(?<!\d )\b(kg|g|lbs?|cm|mm|inches|years|yrs|months|weeks|days|hours|hrs|minutes|mins|"
    r"hh? mm|mm ss)$|"
    # These are units only after such a word: spo2_min is a minimum.
    r"(?:height|length|neck|waist) (in|m)$|(?:latency|duration|tst|waso) (min|sec)$|\bage (mo)$"
)


def _words(name: str) -> str:
    """`PatientID` and `patient_id` as `patient id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def hints(name: str, *meanings: str) -> bool:
    """Whether the name suggests any of these."""
    words = _words(name)
    return any(_PATTERNS[meaning].search(words) for meaning in meanings)


def named_unit(column: Column) -> str:
    """The unit that ends a name such as `weight_kg` or `Age (months)`."""
    match = _UNIT.search(_words(column.name))
    return unit_named(match[match.lastindex or 0].replace(" ", ":")) if match else ""
