"""The lesson's exercises."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from course_lib import data, ui
from course_lib.analysis.diagnosis import CAUSES
from course_lib.checks import Array, require_range
from course_lib.lessons.clinic import charts, recipes
from course_lib.lessons.clinic.cases import CURES, HEALTHY, RATE, TREATMENTS, Case, deal
from course_lib.lessons.clinic.evidence import SIGNS
from course_lib.ui import Mistake, Verdict
from course_lib.ui.display import source_of
from course_lib.ui.feedback import not_one_of


@dataclass(frozen=True, repr=False)
class Referral(Verdict):
    """A verdict that links to the lesson on its subject."""

    lesson: str = ""

    def __repr__(self) -> str:
        return f"{super().__repr__()} See lesson {self.lesson}."

    def _repr_html_(self) -> str:
        link = f'<a href="{self.lesson}.ipynb">lesson {self.lesson[:2]}</a>'
        return f"{super()._repr_html_()}<p>This is the subject of {link}.</p>"


def look_up(answer: Any, choices: Iterable[str]) -> str | None:
    """The choice that `answer` names, in any capitals and with -ize or -ise."""
    names = {name.casefold(): name for name in choices}
    return names.get(str(answer).strip().casefold().replace("iza", "isa").replace("ize", "ise"))


def diagnosis_of(case: Case) -> ui.TargetExercise:
    """Name the fault of `case`."""
    fault = case.secret.fault
    told = f"The evidence that tells is `{SIGNS[fault].evidence}`: {SIGNS[fault].shows}."

    def judge(answer: Any, seed: int) -> Verdict:
        guess = look_up(answer, SIGNS)
        if guess is None:
            return not_one_of(answer, SIGNS)
        if guess == fault == HEALTHY:
            return Verdict("passed", f"{told} Knowing when to leave a run alone is a skill too.")
        if guess == fault:
            about = CAUSES[fault]
            return Referral("passed", f"{told} In general: {about.advice}", lesson=about.lesson)
        sign = SIGNS[guess]
        advice = f"If it were, `{sign.evidence}` would show {sign.shows}."
        if guess != HEALTHY:
            advice += " If you do see that, ask whether another fault could have caused it."
        return Verdict("wrong", advice, mistake=f"it is not '{guess}'")

    return ui.TargetExercise(
        reference=fault,
        judge=judge,
        hints=[f"Look closely at `{SIGNS[fault].evidence}`."],
        lesson=told,
    )


CURE_HINTS = [
    "Diagnose first. Then choose the one change that undoes that fault.",
    "If it is the rate, move it in factors of ten. Otherwise leave `rate_times` at 1.",
]


def cure_of(case: Case) -> ui.TargetExercise:
    """Cure `case` with one change."""
    secret = case.secret
    reference = {"treatment": CURES[secret.fault], "rate_times": 1.0}
    if reference["treatment"] == RATE:
        factor = float(f"{secret.twin.lr / secret.setup.lr:.1g}")
        reference = {"treatment": "nothing", "rate_times": factor}

    def judge(answer: dict[str, Any], seed: int) -> Verdict:
        chosen, rate_times = answer["treatment"], answer["rate_times"]
        treatments = []
        for word in chosen if isinstance(chosen, list | tuple | set) else [chosen]:
            name = look_up(word, TREATMENTS)
            if name is None:
                return not_one_of(word, TREATMENTS)
            treatments.append(name)
        require_range("rate_times", rate_times, 0)
        run = case.treated(treatments, rate_times).run(case.source)
        cured, why = case.outcome(treatments, rate_times, run)
        message = f"{charts.ending(run)} The target is {case.target:.1%}. {why}"
        if cured and secret.fault != HEALTHY:
            message += f" The fault was '{secret.fault}'."
            return Referral("passed", message, lesson=CAUSES[secret.fault].lesson)
        return Verdict("passed" if cured else "wrong", message)

    return ui.TargetExercise(
        reference=reference,
        judge=judge,
        hints=CURE_HINTS,
        lesson=f"The diagnosis is '{secret.fault}'.",
    )


def patient_in(answer: dict[str, Any]) -> Case:
    """The case that an answer is about. A bare number means that case on the bundled pictures."""
    case = answer["case"]
    return case if isinstance(case, Case) else Case(case, data.fashion_mnist(size=14))


# These answers name their own case, so that one exercise can mark every learner's patient.
FIRST = 20
diagnosis = ui.TargetExercise(
    reference={"case": FIRST, "fault": deal(FIRST).fault},
    judge=lambda answer, seed: diagnosis_of(patient_in(answer)).check(answer["fault"]),
    hints=[
        "Go down the table of evidence in order, and stop at the first thing that is wrong.",
        "`exercises.diagnosis_of(patient).hint()` names the evidence that tells for your patient.",
    ],
    lesson=f"That is case {FIRST}. For another, use `exercises.diagnosis_of(patient).solution()`.",
)
cure = ui.TargetExercise(
    reference={"case": FIRST, "treatment": CURES[deal(FIRST).fault], "rate_times": 1},
    judge=lambda answer, seed: cure_of(patient_in(answer)).check(
        {key: answer[key] for key in ("treatment", "rate_times")}
    ),
    hints=CURE_HINTS,
    lesson=f"That is case {FIRST}. For another, use `exercises.cure_of(patient).solution()`.",
)


def balanced_accuracy(predicted: Array, labels: Array) -> float:
    right = predicted == labels
    return float(np.mean([right[labels == c].mean() for c in np.unique(labels)]))


def prediction_cases(rng: np.random.Generator) -> list[dict[str, Any]]:
    labels = rng.permutation(np.repeat([0, 1, 2], [12, 5, 3]))
    return [
        {"predicted": np.array([0, 0, 0, 0]), "labels": np.array([0, 0, 0, 1])},
        {"predicted": np.array([0, 0, 1, 1]), "labels": np.array([0, 0, 0, 1])},
        {"predicted": np.where(rng.random(20) < 0.4, 1, labels), "labels": labels},
    ]


balanced = ui.CodeExercise(
    reference=balanced_accuracy,
    planted=lambda predicted, labels: balanced_accuracy(labels, predicted),
    observer=ui.returns("score"),
    cases=prediction_cases,
    mistakes=[
        Mistake(
            "plain accuracy",
            "Every example counts alike here, so the common class decides. Score each class on "
            "its own, and then average the scores.",
            lambda p, y: np.mean(p == y),
        ),
        Mistake(
            "a class that is never predicted is left out",
            "That is the class that should score 0. Take the classes from `labels`.",
            lambda p, y: np.mean([(p == y)[y == c].mean() for c in np.unique(p)]),
        ),
        Mistake(
            "examples are grouped by their prediction",
            "A class that is never predicted now has no examples, and their mean is NaN. Group "
            "the examples by their true class.",
            lambda p, y: np.mean([np.sum((p == y)[p == c]) / np.sum(p == c) for c in np.unique(y)]),
        ),
    ],
    hints=[
        "Work out by hand what it returns for a network that always answers 0.",
        "It asks how many of the alarms were real. It should ask how many failures were caught.",
    ],
    lesson="The bug grouped examples by what was predicted, so an ignored class went unscored. "
    "Grouped by their labels, a network that always gives one of C answers scores 1/C.",
)

MEDALS = {"gold": 0.88, "silver": 0.86, "bronze": 0.82}


def final_score(recipe: Callable[..., Any], dataset: data.Dataset, seed: int) -> float:
    """Test accuracy of what `recipe` trains. The recipe never sees the test split."""
    model = recipe(dataset.without_test(), seed)
    if not hasattr(model, "predict"):
        raise TypeError("return a network (such as run.net), or anything else that has .predict")
    return float(np.mean(model.predict(dataset.test.X) == dataset.test.y))


def judge_recipe(recipe: Callable[..., Any], seed: int) -> Verdict:
    accuracy = final_score(recipe, data.fashion_mnist(), seed)
    reached = f"Test accuracy {accuracy:.2%}."
    for medal, bar in MEDALS.items():
        if accuracy >= bar:
            advice = "" if medal == "gold" else " To go higher, return to the validation split."
            return Verdict("passed", f"{reached} That is {medal}.{advice}")
    advice = f"Bronze needs {MEDALS['bronze']:.0%}. Take your run down the tree, or to `diagnose`."
    return Verdict("wrong", f"{reached} {advice}")


class Challenge(ui.TargetExercise):
    def _solution_code(self) -> str:
        return "\n\n".join(map(source_of, [recipes.bronze, recipes.silver, recipes.gold]))


challenge = Challenge(
    reference=recipes.bronze,
    judge=judge_recipe,
    hints=[
        "Bronze needs only one hidden layer, a sound rate and a few epochs.",
        "For silver, widen it, train for longer, let the rate decay, and add a little dropout.",
        "For gold, share weights (lesson 13), and average two unlike models (lesson 14).",
    ],
    lesson="One recipe for each medal. `Ensemble` comes from `course_lib.training`.",
)
