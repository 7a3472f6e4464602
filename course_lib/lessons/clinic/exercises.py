"""The lesson's exercises."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from course_lib import data, ui
from course_lib.analysis.diagnosis import causes
from course_lib.checks import Array
from course_lib.lessons.clinic import balance, recipes
from course_lib.lessons.clinic.cases import Case
from course_lib.lessons.clinic.faults import SIGNS, Fault, Treatment
from course_lib.ui import Verdict
from course_lib.ui.exercises.behaviour import BrokenPromise
from course_lib.ui.exercises.feedback import look_up, not_one_of
from course_lib.ui.exercises.limits import POSITIVE
from course_lib.ui.exercises.listing import as_typed

FAULTS = {fault.words: fault for fault in Fault}
TREATMENTS = {treatment.words: treatment for treatment in Treatment}


@dataclass(frozen=True, repr=False)
class Referral(Verdict):
    """A verdict that links to the lesson on its subject."""

    lesson: str = ""

    def __repr__(self) -> str:
        return f"{super().__repr__()} See lesson {self.lesson}."

    def _repr_html_(self) -> str:
        link = f'<a href="{self.lesson}.ipynb">lesson {self.lesson[:2]}</a>'
        return f"{super()._repr_html_()}<p>This is the subject of {link}.</p>"


@dataclass(kw_only=True, eq=False)
class Scripted(ui.TargetExercise):
    """An exercise whose printed solution is `code`, which holds more than its reference."""

    code: str

    def _solution_code(self) -> str:
        return self.code


def diagnosis_of(case: Case) -> ui.TargetExercise:
    """Name the fault of `case`."""
    fault, chart = case.secret.fault, case.secret.fault.chart.words
    told = f"In case {case.number}, the evidence that tells is `{chart}`. {SIGNS[fault]}"

    def judge(answer: Any, seed: int) -> Verdict:
        if (words := look_up(answer, FAULTS)) is None:
            return not_one_of(answer, FAULTS)
        guess = FAULTS[words]
        if guess == fault == Fault.HEALTHY:
            return Verdict("passed", f"{told} Knowing when to leave a run alone is a skill too.")
        if guess == fault:
            about = causes.Fault[fault.name].value
            return Referral("passed", f"{told} In general: {about.advice}", lesson=about.lesson)
        advice = f"That does not fit this case. If it did, `{guess.chart.words}` would say: "
        advice += f"“{SIGNS[guess]}”"
        if (guess, fault) == (Fault.HIGH_RATE, Fault.NO_DECAY):
            advice += (
                " This run's first steps are sound, so its rate suits the start. Ask what should "
                "have happened to the rate by the end."
            )
        elif guess != Fault.HEALTHY:
            advice += " If you do see that, ask whether another fault could have caused it."
        return Verdict("wrong", advice, mistake=f"case {case.number} is not '{words}'")

    return Scripted(
        reference=fault.words,
        judge=judge,
        hints=[f"Look closely at `{chart}`."],
        lesson=told,
        code=f"finding = dict(case={case.number}, fault={fault.words!r})",
    )


CURE_HINTS = [
    "Diagnose first. Then choose the one change that undoes that fault.",
    "If the rate is too high or too low, move it in factors of ten, and then of three. "
    "Otherwise leave `rate_times` at 1.",
]


def cure_of(case: Case) -> ui.TargetExercise:
    """Cure `case` with one change."""
    fault = case.secret.fault
    treatment = (fault.cure or Treatment.NOTHING).words
    factor = float(f"{case.secret.twin.lr / case.secret.sick.lr:.1g}")

    def judge(answer: dict[str, Any], seed: int) -> Verdict:
        chosen, rate_times, treatments = answer["treatment"], answer["rate_times"], []
        for typed in chosen if isinstance(chosen, list | tuple | set) else [chosen]:
            if (words := look_up(typed, TREATMENTS)) is None:
                return not_one_of(typed, TREATMENTS)
            treatments.append(TREATMENTS[words])
        run = case.treated(treatments, rate_times).run
        verdict = case.outcome(treatments, rate_times, run)
        message = f"Case {case.number}. {case.ending(run)} {verdict.message}"
        if verdict.passed and fault != Fault.HEALTHY:
            message += f" The fault was '{fault.words}'."
            return Referral("passed", message, lesson=causes.Fault[fault.name].value.lesson)
        return replace(verdict, message=message)

    return Scripted(
        reference={"treatment": treatment, "rate_times": factor},
        judge=judge,
        limits={"rate_times": POSITIVE},
        hints=CURE_HINTS,
        lesson=f"The diagnosis is '{fault.words}'.",
        code=f"prescription = dict(case={case.number}, {treatment=}, rate_times={factor:g})",
    )


bundled_case = lru_cache(maxsize=1)(Case)


def patient_in(answer: dict[str, Any]) -> Case:
    """The case that an answer is about. A bare number means that case of the lesson's recipe."""
    case = answer["case"]
    if isinstance(case, Case):
        return case
    if not isinstance(case, int | np.integer) or isinstance(case, bool) or case < 0:
        raise BrokenPromise(f"Give case as a whole number from 0 up, such as {FIRST}.")
    return bundled_case(int(case))


# These answers name their own case, so that one exercise can mark every learner's patient.
FIRST, FIRST_FAULT = 20, Fault.SMALL_WEIGHTS
diagnosis = ui.TargetExercise(
    reference={"case": FIRST, "fault": FIRST_FAULT.words},
    variable="finding",
    judge=lambda answer, seed: diagnosis_of(patient_in(answer)).check(answer["fault"]),
    hints=[
        "Go down the table of evidence in order, and stop at the first thing that is wrong.",
        "`exercises.diagnosis_of(patient).hint()` names the evidence that tells for your patient.",
    ],
    lesson=f"That is case {FIRST}. For another, use `exercises.diagnosis_of(patient).solution()`.",
)
cure = ui.TargetExercise(
    reference={"case": FIRST, "treatment": Treatment.FRESH_WEIGHTS.words, "rate_times": 1},
    variable="prescription",
    judge=lambda answer, seed: cure_of(patient_in(answer)).check(
        {key: answer[key] for key in ("treatment", "rate_times")}
    ),
    hints=CURE_HINTS,
    lesson=f"That is case {FIRST}. For another, use `exercises.cure_of(patient).solution()`.",
)

balanced = balance.balanced

MEDALS = {"gold": 0.88, "silver": 0.86, "bronze": 0.82}


def final_score(recipe: Callable[..., Any], dataset: data.Dataset, seed: int) -> float:
    """Test accuracy of what `recipe` trains. The recipe never sees the test split."""
    model = recipe(dataset.without_test(), seed)
    if not hasattr(model, "predict"):
        raise BrokenPromise(
            f"Your recipe's result is of type {type(model).__name__}. "
            "Return a network, such as `run.net`, or anything else that has `.predict`."
        )
    predicted: Array = np.asarray(model.predict(dataset.test.X))
    if predicted.shape != dataset.test.y.shape:
        raise BrokenPromise(
            "The model's `predict` must give one class number for each picture, in the shape "
            f"{dataset.test.y.shape}, but it gave the shape {predicted.shape}."
        )
    return float(np.mean(predicted == dataset.test.y))


def judge_recipe(recipe: Callable[..., Any], seed: int) -> Verdict:
    accuracy = final_score(recipe, data.fashion_mnist(), seed)
    reached = f"Test accuracy {accuracy:.2%}."
    for medal, bar in MEDALS.items():
        if accuracy >= bar:
            advice = "" if medal == "gold" else " To go higher, return to the validation split."
            return Verdict("passed", f"{reached} That is {medal}.{advice}")
    advice = f"Bronze needs {MEDALS['bronze']:.0%}. Take your run down the tree, or to `diagnose`."
    return Verdict("wrong", f"{reached} {advice}")


RECIPES = recipes.bronze, recipes.silver, recipes.gold
challenge = Scripted(
    reference=recipes.bronze,
    off_limits=RECIPES,
    code="\n\n".join(
        [
            "from course_lib.training import Ensemble\n",
            *map(as_typed, RECIPES),
            "recipe = bronze  # or silver, or gold",
        ]
    ),
    seconds=1800,  # an ambitious recipe on a slow laptop
    judge=judge_recipe,
    hints=[
        "Bronze needs only one hidden layer, a sound rate and a few epochs.",
        "For silver, widen it, train for longer, let the rate decay, and add a little dropout.",
        "For gold, share weights (lesson 13), and average two unlike models (lesson 14).",
    ],
    lesson="One recipe for each medal. The last line chooses which is checked.",
)
