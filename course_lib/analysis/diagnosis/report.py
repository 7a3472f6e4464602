"""The causes that `diagnose` knows, and how its answer reads."""

from dataclasses import dataclass
from html import escape
from textwrap import fill
from typing import NamedTuple

from course_lib import markup

TOO_CLOSE = 0.1  # causes whose scores differ by less cannot be told apart


class About(NamedTuple):
    branch: str  # of the decision tree
    advice: str
    lesson: str


def optimisation(advice: str, lesson: str) -> About:
    return About("optimisation", advice, lesson)


CAUSES = {
    "wrong backward pass": About(
        "bug", "Run gradcheck_kernel on each kernel that you wrote.", "07_gradcheck"
    ),
    "labels out of step": About(
        "bug", "Look at some examples beside their labels; check every shuffle.", "04_babysitting"
    ),
    "weights never moved": About(
        "bug",
        "An optimizer's step must change x in place, as x -= lr * grad does, at a rate above 0.",
        "05_optimizers",
    ),
    "activation before the loss": About(
        "bug",
        "End the network with a linear layer: the loss has its own softmax.",
        "04_babysitting",
    ),
    "leak": About(
        "bug",
        "Unless that column is known before the label is, drop it and train again.",
        "02_preprocessing",
    ),
    "splits differ": About(
        "mismatch",
        "Prepare every split with the same steps, fitted on the training split. If they come from "
        "different sources, train on examples like those that you will meet.",
        "13_overfitting",
    ),
    "rare class": About(
        "rare class",
        "Train on .balanced() of your data set, which repeats the rare examples, or collect more.",
        "15_clinic",
    ),
    "uninformative inputs": About(
        "model bias", "Find features that say more about the label, or more data.", "13_overfitting"
    ),
    "too little data": About(
        "overfitting", "Collect more examples, for validation too.", "13_overfitting"
    ),
    "model too small": About("model bias", "Use wider or more hidden layers.", "13_overfitting"),
    "too much regularisation": About(
        "model bias", "Weaken L2 or weight decay, or raise keep_prob.", "04_babysitting"
    ),
    "unscaled inputs": optimisation(
        "Train on dataset.preprocessed(data.Standardize()).", "02_preprocessing"
    ),
    "weights zero": optimisation("Start from random weights: init=nn.he.", "03_initialization"),
    "weights too small": optimisation("Start from init=nn.he.", "03_initialization"),
    "weights too large": optimisation("Start from init=nn.he.", "03_initialization"),
    "dead ReLUs": optimisation(
        "Start the biases at 0, lower the rate, or use nn.leaky_relu.", "01_activations"
    ),
    "saturating sigmoids": optimisation("Use nn.relu, with init=nn.he.", "01_activations"),
    "rate too high": optimisation("Lower the learning rate.", "04_babysitting"),
    "rate too low": optimisation("Raise the learning rate.", "04_babysitting"),
    "no decay": optimisation("Let the rate fall, as with optim.Cosine.", "10_schedules"),
    "too few steps": optimisation("Train for longer.", "04_babysitting"),
    "hard to optimise": optimisation(
        "Start from a shallower network, or add batch norm or residual=True.", "13_overfitting"
    ),
    "overfitting": About(
        "overfitting", "Add data or augmentation, stop early, or regularise.", "13_overfitting"
    ),
}


@dataclass(frozen=True)
class Cause:
    """`score` orders the causes. It is not a probability."""

    name: str
    evidence: str
    score: float

    @property
    def branch(self) -> str:
        return CAUSES[self.name].branch

    @property
    def advice(self) -> str:
        return CAUSES[self.name].advice

    @property
    def lesson(self) -> str:
        return CAUSES[self.name].lesson


@dataclass(frozen=True, repr=False)
class Diagnosis:
    """`causes` has the likeliest first, and is empty for a healthy run."""

    summary: str
    causes: tuple[Cause, ...] = ()

    @property
    def healthy(self) -> bool:
        return not self.causes

    @property
    def verdict(self) -> str:
        """The first cause's name, or "healthy"."""
        return self.causes[0].name if self.causes else "healthy"

    @property
    def undecided(self) -> tuple[str, ...]:
        """The leading causes, if the evidence cannot tell them apart."""
        close = [c.name for c in self.causes if self.causes[0].score - c.score < TOO_CLOSE]
        return tuple(close) if len(close) > 1 else ()

    def _heading(self) -> str:
        return f"Diagnosis: {' or '.join(self.undecided) or self.verdict}."

    def _opening(self) -> str:
        return self.summary + " The evidence cannot tell these apart." * bool(self.undecided)

    def __repr__(self) -> str:
        parts = [f"{self._heading()} {self._opening()}"] + [
            f"{rank}. {c.name} ({c.branch}). {c.evidence} Next: {c.advice} Lesson: {c.lesson}."
            for rank, c in enumerate(self.causes, start=1)
        ]
        return "\n\n".join(fill(part, 88) for part in parts)

    def _repr_html_(self) -> str:
        items = "".join(
            f"<li><b>{c.name}</b> ({c.branch}). {escape(c.evidence)}<br><i>Next:</i> "
            f'{escape(c.advice)} See <a href="{c.lesson}.ipynb">lesson {c.lesson[:2]}</a>.</li>'
            for c in self.causes
        )
        return markup.tinted(
            markup.GREEN if self.healthy else markup.RED,
            f"<b>{self._heading()}</b> {escape(self._opening())}<ol>{items}</ol>",
        )
