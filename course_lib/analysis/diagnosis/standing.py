"""How a run compares with guessing, and with the plain models."""

import numpy as np

from course_lib.analysis.diagnosis.baseline import Baseline
from course_lib.analysis.diagnosis.record import Record
from course_lib.analysis.diagnosis.scores import recalls
from course_lib.checks import Array

LEAST_MARGIN = 0.05  # a smaller shortfall in the score is not a sickness
RARE = 0.4  # of the commonest class's count


class Standing:
    """Scores and losses are the task's, on the validation split.

    Where even the plain network passes over a rare class, every network would score as if it
    were guessing. So each is then scored with the pull of the common classes taken out.
    """

    def __init__(self, record: Record, baseline: Baseline) -> None:
        self.record, self.baseline, self.task = record, baseline, record.task
        task, y, train_y = record.task, record.val.y, record.train.y
        is_rare = (task.counts < RARE * task.counts.max()) & (task.counts > 0)
        self.allows_for_rarity = bool(
            is_rare.any() and (recalls(baseline.net_on_val, y)[is_rare] < 0.25).any()
        )
        self.quotes_losses = record.has_plain_loss and not record.targets  # R^2 says the same

        self.best = best = max(baseline.rivals, key=self.score_of)
        self.chance, self.bar = task.chance(y), self.score_of(best)
        self.score = self.chance if record.diverged else self.score_of(record.val_outputs)

        self.guessing_loss = task.guessing_loss(y)
        self.best_loss = min(task.loss(each, y) for each in baseline.rivals)
        self.loss = task.loss(record.val_outputs, y)
        self.training_loss = task.loss(record.train_outputs, train_y)
        self.fit = task.score(record.train_outputs, train_y).value
        self.is_behind = self.is_beaten_by(best) and not record.keeps_up
        # A lag that the training split does not share is more often luck, so ask for more.
        lags_in_training = not self.training_loss < 1.05 * task.loss(baseline.net_on_train, train_y)
        is_short = self.is_beaten_by(best, errors=2 if lags_in_training else 3)
        lags = (is_short or self._is_half_trained()) and not record.keeps_up
        self.falls_short = record.diverged or lags

    def fair(self, outputs: Array) -> Array:
        return outputs - self.task.log_shares if self.allows_for_rarity else outputs

    def score_of(self, outputs: Array) -> float:
        return self.task.score(self.fair(outputs), self.record.val.y).value

    def is_beaten_by(self, outputs: Array, errors: float = 2, margin: float = LEAST_MARGIN) -> bool:
        """By the margin, and by this many standard errors of a comparison on the same examples."""
        ours, theirs = self.fair(self.record.val_outputs), self.fair(outputs)
        luck = self.task.luck(ours, theirs, self.record.val.y)
        return bool(self.score_of(outputs) - self.score > max(margin, errors * luck))

    def is_surer(self, outputs: Array) -> bool:
        """Whether these outputs score a little higher, and have a much lower loss."""
        gain = self.loss - self.task.loss(outputs, self.record.val.y)
        room = max(self.guessing_loss - self.best_loss, 0.1)
        return gain > 0.3 * room and self.score_of(outputs) > self.score + 0.015

    def _is_half_trained(self) -> bool:
        """A small validation split can hide a shortfall that the loss shows plainly."""
        room = self.guessing_loss - self.best_loss
        if not room > 0.03:
            return False
        left = (min(self.loss, self.training_loss) - self.best_loss) / room
        return left > 0.55 or (left > 0.3 and self.bar - self.score > 0.03)

    @property
    def only_guesses(self) -> bool:
        outputs = self.record.val_given
        if self.record.targets:
            outputs = self.best if self.record.keeps_up else self.record.val_outputs
        score = self.task.score(outputs, self.record.val.y)
        return not score.value > self.chance + max(0.02, 1.65 * score.error)

    @property
    def ranks_well(self) -> bool:
        """Whether the run would go half way to the bar, but for the pull of the common classes."""
        score = self.task.score(self.record.val_outputs - self.task.log_shares, self.record.val.y)
        return score.value > max((self.chance + self.bar) / 2, self.chance + 0.02)

    @property
    def fits_its_data(self) -> bool:
        """Whether the run does so well on its training data that more training cannot help."""
        is_sure = self.training_loss < self.best_loss
        return not self.record.diverged and is_sure and self.fit > min(self.bar + 0.1, 0.97)

    def recovery(self, outputs: Array | None) -> float:
        """The share of the shortfall, in score and in loss, that these outputs make up."""
        if outputs is None:  # they diverged
            return -1.0
        # R^2 has no floor, and to go from absurd to useless is no cure.
        before, after = (max(score, 0) for score in (self.score, self.score_of(outputs)))
        shares = [(after - before) / max(self.bar - before, LEAST_MARGIN)]
        start = np.fmin(self.loss, self.guessing_loss)
        if (room := start - self.best_loss) > 0.03:
            shares.append((start - self.task.loss(outputs, self.record.val.y)) / room)
        return float(np.clip(shares, 0, 1.2).mean() if shares[0] > -1 else -1)

    def __str__(self) -> str:
        record, show = self.record, self.task.show
        ours = "diverged" if record.diverged else f"scores {show(self.score)}"
        remarks = {
            self.task.measure: True,
            "after allowing for how rare each is": self.allows_for_rarity,
            "without outliers": record.targets and len(record.targets.outliers),
            "after allowing for what the run's loss aims at": not record.has_plain_loss,
        }
        how = ", ".join(words for words, applies in remarks.items() if applies)
        losses = "By its own loss it is about as good." * record.keeps_up
        if self.quotes_losses and not record.diverged:
            losses = f"Its validation loss is {self.loss:.2f}, against {self.best_loss:.2f}."
        return (
            f"The run {ours}. A plain model scores {show(self.bar)}, and guessing "
            f"{show(self.chance)} ({how}). {losses}"
        ).strip()
