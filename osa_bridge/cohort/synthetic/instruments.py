"""The six questionnaires' structure, under codes and short labels of our own."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Questionnaire:
    code: str
    name: str
    answers: tuple[str, ...]
    steps: tuple[float, ...]
    """Where, on a standard normal scale, each answer gives way to the next."""
    link: float
    """How strongly a typical item follows the child's burden of symptoms."""
    domains: dict[str, str]
    """Each domain's item labels, separated by commas. A leading minus marks a reversed item."""

    @property
    def items(self) -> list[tuple[str, str, str, bool]]:
        """Each item's column name, domain, label, and whether it is reversed."""
        labels = [(d, label) for d, text in self.domains.items() for label in text.split(", ")]
        return [
            (f"{self.code}_{number:02}", domain, label.removeprefix("-"), label.startswith("-"))
            for number, (domain, label) in enumerate(labels, start=1)
        ]


_YES_NO = ("no", "yes")
_QUALITY_OF_LIFE = {
    "physical": "walking, running, sport, lifting, washing, chores, aches, energy",
    "emotional": "fear, sadness, anger, poor sleep, worry",
    "social": "getting along, friendships, teasing, peers' activities, play",
    "school": "attention, memory, schoolwork, sick days, clinic days",
}
_PROBLEM_STEPS = (0.1, 0.7, 1.5, 2.2)

HEALTH = Questionnaire(
    "health", "health screening", _YES_NO, (0.9,), 0.15,
    {
        "airway": "asthma, allergies, tonsillitis, ear infections, reflux",
        "dental": "orthodontic visit, orthodontic care, thumb sucking",
        "history": "preterm birth, family snoring, smoke at home, medication",
    },
)  # fmt: skip
HABITS = Questionnaire(
    "habits", "sleep habits", ("rarely", "sometimes", "usually"), (0.5, 1.3), 0.2,
    {
        "bedtime": "-regular bedtime, -settles quickly, -own bed, shared bed, rocking, "
        "comfort object, parent present, -ready for bed, resists bed, bedtime struggle, "
        "fears dark, fears being alone",
        "duration": "short sleep, long sleep, -enough sleep, -steady length",
        "night": "bedwetting, sleep talk, restless, sleepwalking, changes bed, night pain, "
        "grinding, unsettled away, complains of sleep, night terrors, nightmares",
        "breathing": "loud snore, stops breathing, gasps",
        "waking": "wakes once, wakes often, -resettles alone",
        "morning": "-wakes unaided, alarm, bad mood, woken by others, hard to rise, slow start, "
        "very early, -breakfast appetite",
        "daytime": "naps, sudden sleep, tired, dozes in car",
    },
)  # fmt: skip
SLEEP = Questionnaire(
    "sleep", "sleep symptoms", _YES_NO, (0.75,), 0.45,
    {
        "breathing": "frequent snoring, nightly snoring, snoring volume, heavy breaths, "
        "laboured breaths, seen pauses, mouth breathing, dry mouth",
        "daytime": "unrefreshed, sleepy, sleepy at school, hard to wake",
        "body": "wet nights, headaches, slowed growth, overweight",
        "behaviour": "not listening, disorganised, distracted, fidgety, on the go, interrupting",
    },
)  # fmt: skip
IMPACT = Questionnaire(
    "impact", "apnea impact", tuple("1234567"), (-0.1, 0.4, 0.8, 1.3, 1.7, 2.2), 0.5,
    {
        "breathing": "snoring, pauses, choking, broken sleep",
        "body": "blocked nose, colds, runny nose, swallowing",
        "emotional": "mood swings, aggression, discipline",
        "daytime": "drowsiness, focus, getting up",
        "caregiver": "health worry, air worry, disrupted days, frustration",
    },
)  # fmt: skip
PARENT = Questionnaire(
    "parent", "quality of life, parent", tuple("01234"), _PROBLEM_STEPS, 0.25, _QUALITY_OF_LIFE
)
CHILD = Questionnaire(
    "child", "quality of life, child", tuple("01234"), _PROBLEM_STEPS, 0.2, _QUALITY_OF_LIFE
)
QUESTIONNAIRES = (HEALTH, HABITS, SLEEP, IMPACT, PARENT, CHILD)
