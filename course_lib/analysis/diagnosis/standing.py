"""How a run compares with guessing, and with the plain models."""

import numpy as np

from course_lib.analysis.diagnosis.baseline import Baseline
from course_lib.analysis.diagnosis.record import Record
from course_lib.analysis.diagnosis.scores import balanced, loss, recalls
from course_lib.checks import Array

LEAST_MARGIN = 0.05  # a smaller shortfall in accuracy is not a sickness
WIDE = 40  # columns, among which a few that matter can be lost
RARE = 0.4  # of the commonest class's count


class Standing:
    """Scores are validation accuracies in which every class counts alike.

    Where even the plain network passes over a rare class, every network would score as if it
    were guessing. So each is then scored with the pull of the common classes taken out.
    """

    def __init__(self, record: Record, baseline: Baseline) -> None:
        self.record, self.baseline = record, baseline
        labels, counts = record.val.y, record.class_counts
        self.log_shares = np.log(np.maximum(counts, 1) / counts.sum())
        is_rare = (counts < RARE * counts.max()) & (counts > 0)
        self.allows_for_rarity = bool((recalls(baseline.net_on_val, labels)[is_rare] < 0.25).any())

        rivals = [baseline.net_on_val, baseline.linear_on_val + self.log_shares]
        if baseline.train.X.shape[1] > WIDE:
            rivals.append(baseline.sparse_on_val + self.log_shares)
        best = max(rivals, key=self.score_of)
        self.chance, self.bar = 1 / len(np.unique(labels)), self.score_of(best)
        self.score = self.chance if record.diverged else self.score_of(record.val_outputs)

        self.guessing_loss = -self.log_shares[labels].mean()
        self.best_loss = min(loss(each, labels) for each in rivals)
        self.loss = loss(record.val_outputs, labels)
        self.training_loss = loss(record.train_outputs, record.train.y)
        self.fit = balanced(record.train_outputs, record.train.y).value
        self.is_behind = self.is_beaten_by(best)
        # A lag that the training split does not share is more often luck, so ask for more.
        lags_in_training = not self.training_loss < 1.05 * loss(
            baseline.net_on_train, record.train.y
        )
        is_short = self.is_beaten_by(best, errors=2 if lags_in_training else 3)
        self.falls_short = record.diverged or is_short or self._is_half_trained()

    def fair(self, outputs: Array) -> Array:
        return outputs - self.log_shares if self.allows_for_rarity else outputs

    def score_of(self, outputs: Array) -> float:
        return balanced(self.fair(outputs), self.record.val.y).value

    def is_beaten_by(self, outputs: Array, errors: float = 2, margin: float = LEAST_MARGIN) -> bool:
        """By the margin, and by this many standard errors of a comparison on the same examples."""
        labels, both = self.record.val.y, (outputs, self.record.val_outputs)
        theirs, ours = (self.fair(each).argmax(axis=1) == labels for each in both)
        luck = np.linalg.norm(self.chance / np.bincount(labels)[labels[ours != theirs]])
        return bool(self.score_of(outputs) - self.score > max(margin, errors * luck))

    def is_surer(self, outputs: Array) -> bool:
        """Whether these outputs score a little higher, and have a much lower loss."""
        gain = self.loss - loss(outputs, self.record.val.y)
        room = max(self.guessing_loss - self.best_loss, 0.1)
        return gain > 0.3 * room and self.score_of(outputs) > self.score + 0.015

    def _is_half_trained(self) -> bool:
        """A small validation split can hide a shortfall that the loss shows plainly."""
        room = self.guessing_loss - self.best_loss
        left = (min(self.loss, self.training_loss) - self.best_loss) / room
        gap = self.bar - self.score
        return room > 0.03 and (left > 0.55 or (left > 0.3 and gap > 0.03))

    @property
    def only_guesses(self) -> bool:
        score = balanced(self.record.val_outputs, self.record.val.y)
        return not score.value > self.chance + max(0.02, 1.65 * score.error)

    @property
    def ranks_well(self) -> bool:
        """Whether the run would go half way to the bar, but for the pull of the common classes."""
        score = balanced(self.record.val_outputs - self.log_shares, self.record.val.y).value
        return score > max((self.chance + self.bar) / 2, self.chance + 0.02)

    @property
    def fits_its_data(self) -> bool:
        """Whether the run does so well on its training data that more training cannot help."""
        is_sure = self.training_loss < self.best_loss
        return not self.record.diverged and is_sure and self.fit > min(self.bar + 0.1, 0.97)

    def recovery(self, outputs: Array | None) -> float:
        """The share of the shortfall, in accuracy and in loss, that these outputs make up."""
        if outputs is None:  # they diverged
            return -1.0
        shares = [(self.score_of(outputs) - self.score) / max(self.bar - self.score, LEAST_MARGIN)]
        start = np.fmin(self.loss, self.guessing_loss)
        if (room := start - self.best_loss) > 0.03:
            shares.append((start - loss(outputs, self.record.val.y)) / room)
        return float(np.clip(shares, 0, 1.2).mean() if shares[0] > -1 else -1)

    def __str__(self) -> str:
        ours = "diverged" if self.record.diverged else f"scores {self.score:.0%}"
        how = "validation accuracy, each class counting alike"
        if self.allows_for_rarity:
            how += ", after allowing for how rare each is"
        losses = f"Its validation loss is {self.loss:.2f}, against {self.best_loss:.2f}."
        return (
            f"The run {ours}. A plain model scores {self.bar:.0%}, and guessing {self.chance:.0%} "
            f"({how}). {'' if self.record.diverged else losses}"
        ).strip()
