"""Slips that no `Mistake` lists, each made by editing a solution, and words of its verdict."""

import pytest

from tests.lessons.cells import POSED

BY_NAME = {repr(posed): posed for posed in POSED}

SLIPS = {
    "gradcheck.central": [
        ("np.ndindex(x.shape)", "list(np.ndindex(x.shape))[:-1]", "never nudged"),
        ("nudge[index] = h", "nudge[..., index[-1]] = h", "several entries"),
        ("nudge[index] = h", "nudge[index] = 1", "step is not h"),
        (" / (2 * h)", "", "not divided by 2h"),
        (") - f(", ") + f(", "wrongly combined"),
        ("f(x - nudge)", "f(x + 2 * nudge)", "one-sided"),
    ],
    "gradcheck.relative": [
        ("size == 0", "np.isclose(size, 0)", "small gradients"),
        ("np.abs(a - n) /", "100 * np.abs(a - n) /", "difference over the larger"),
        ("np.abs(a - n) /", "(n - a) /", "can be negative"),
        ("np.abs(a), np.abs(n)", "np.abs(a), n", "negative numbers"),
        ("size == 0", "a == 0", "one zero"),
        ("size == 0", "(size == 0).any()", "affect one another"),
    ],
    "gradcheck.swish_bug": [
        ("x * s * (1 - s)", "x * y * (1 - y)", "slope has changed"),
        ("y = x * s", "y = s", "forward pass"),
        ("dy * (", "dy.mean() * (", "whole slope"),
    ],
    "batchnorm.forward": [
        ("x.mean(axis=0)", "x.mean()", "affect one another"),
        ("x.mean(axis=0)", "x.sum(axis=0)", "not centred"),
        ("np.sqrt(x.var(axis=0) + 1e-5)", "x.std(axis=0, ddof=1)", "by their spread"),
        ("+ beta", "- beta", "misapplied"),
        ("gamma * x_hat", "gamma + x_hat", "misapplied"),
        ("x.var(axis=0)", "x.var(axis=1)", "wrong axis"),
        ("1e-5", "3e-4", "epsilon"),
    ],
    "batchnorm.backward": [
        ("g.mean(axis=0)", "g / len(x)", "mean is not summed"),
        ("(g * x_hat).mean(axis=0)", "g * x_hat / len(x)", "spread is not summed"),
        ("g.mean(axis=0)", "g.sum(axis=0)", "mean is wrong"),
        ("(g * x_hat).mean(axis=0)", "(g * x_hat).sum(axis=0)", "spread is wrong"),
        ("x_hat * (g * x_hat).mean(axis=0)", "(g * x_hat**2).mean(axis=0)", "the spread is wrong"),
        ("g.mean(axis=0)", "g.sum(axis=0) / x.shape[1]", "number of units"),
        ("g.mean(axis=0)", "dy.mean(axis=0)", "gamma is misplaced in dx"),
        ("(g * x_hat)", "(g * x)", "standardised already"),
        (") / s", ") / s**2", "standardised already"),
        ("(dy * x_hat)", "(g * x_hat)", "gamma is misplaced in dgamma"),
        ("dy.sum(axis=0)", "dy.sum(axis=1)", "wrong axis"),
        ("dy.sum(axis=0)", "dy.mean(axis=0)", "dbeta is averaged"),
        ("(dy * x_hat).sum", "dy.sum", "dgamma sums the wrong thing"),
        ("dy.sum(axis=0)", "dy.sum(axis=0, keepdims=True)", "axis of length 1"),
    ],
    "batchnorm.modes_bug": [
        ("(1 - decay) * mean", "decay * mean", "wrong shares"),
        ("(1 - decay) * mean", "0", "never reaches"),
        ("x.mean(axis=0)", "x.mean()", "affect one another"),
        ("x - running, running", "x, running", "does not subtract the running"),
        ("x - running, running", "x - running, x.mean(axis=0)", "evaluation changes"),
    ],
    "hyperparameters.sampler": [
        ("return", "return np.full(n, low * rng.uniform(1, 2)) + 0 *", "every draw is the same"),
        ("return", "return 10.0 ** rng.integers(-5, 2, n) + 0 *", "only a few values"),
        ("np.log10(high)", "high", "wrong ends"),
        ("return", "return high / 2 +", "not uniform"),
    ],
    "hyperparameters.edge_rule": [
        ("np.log10(high / low)", "np.log10(high - low)", "where the range lies"),
        ("position > 0.9", "position > 0.1", "the high edge has the wrong width"),
        ("position > 0.9", "position < 0.9", "wrong order"),
        ("np.log10(best / low)", "np.log(best / low)", "wrong width"),
    ],
    "hyperparameters.report_bug": [
        ("val_scores[i])", "val_scores[i] + test_score(i))", "several trials"),
        ("return test_score(winner)", "return test_score(winner) - 0.01", "altered"),
        ("return test_score(winner)", "return test_score(winner - 1)", "wrong trial"),
        ("return test_score(winner)", "return np.nanmean(val_scores)", "not used"),
    ],
    "curvature.kinds": [
        ("values <= -1e-8", "values <= 1e-8", "taken for the opposite sign"),
        ("up.all()", "up.any()", "taken for positive"),
    ],
    "curvature.escape_bug": [
        ("vectors[:, 0]", "-vectors[-1]", "a row of the matrix of eigenvectors"),
        ("vectors[:, 0]", "_values", "holds the eigenvalues"),
        ("vectors[:, 0]", "H[:, 0]", "of H itself"),
        ("vectors[:, 0]", "abs(vectors[:, 0])", "signs or their order"),
    ],
    "curvature.newton": [
        ("return", "return grad +", "something is added"),
        ("return", "return 0.5 *", "rescaled"),
        ("(H,", "(H + 0.1 * np.eye(len(H)),", "damped"),
        ("(H,", "(np.triu(H),", "only when H is diagonal"),
        ("-grad)", "-grad[:, None])", "axis of length 1"),
    ],
    "batch_size.noise": [
        ("grads - full", "grads + full", "full gradient"),
        ("np.sqrt(", "np.cbrt(", "root do not match"),
        ("grads - full", "(grads - full) / len(grads)", "batches are not averaged"),
        ("grads - full", "(grads - full) / len(full)", "number of parameters"),
        ("grads - full", "grads[-1:] - full", "do not count alike"),
    ],
    "batch_size.accumulation_bug": [
        ("start, start + chunk", "start, start + chunk - 1", "left out"),
        ("total = total +", "total = total / 2 +", "do not count alike"),
        ("len(y[rows]) *", "len(y[rows]) ** 2 *", "counts too little"),
        ("X[rows], y[rows]", "X, y[rows]", "same slice"),
        ("total / count", "total / (count + 1)", "add up to 1"),
    ],
    "batch_size.scaling": [
        ("min(base_lr * batch_size / base_batch", "max(base_lr / batch_size", "is a floor"),
        ("batch_size / base_batch", "(batch_size / base_batch) ** 2", "not in proportion"),
        ("/ base_batch", "/ base_batch + base_lr", "base rate"),
        (", max_lr)\n", ", 0.5)\n", "ceiling is not"),
    ],
    "overfitting.own_augmentation": [
        ("picture[top", "result[:, top", "many squares"),
        ("size, left", "size][left", "whole rows"),
        (", left : left + size", "", "whole rows"),
        ("size, left", "size] = picture[:, left", "a cross"),
        ("top : top + size, left : left + size", "top, left", "single pixels"),
        ("top + size, left : left + size", "top + 4, left : left + 4", "wrong size"),
    ],
    "overfitting.stopping_bugs": [
        ("best_loss, best = val_loss, ", "best = ", "`best_loss` is not updated"),
        ("waited += 1", "waited = 1", "never stops"),
        ("== patience", "> patience", "waits for 4"),
        ("< best_loss", "<= best_loss", "only equals"),
        ("waited += 1", "waited += 1; best_loss = val_loss", "the one before it"),
        ("waited = 0\n        else", "pass\n        else", "follows a setback"),
        (".copy()", ".copy", "brackets"),
    ],
    "ensembles.losses": [
        ("-np.log(right).mean()", "-np.log(right[-1]).mean() / 3", "leaves out some members"),
        ("right.mean(axis=0)", "right.max(axis=0)", "leaves out some members"),
        ("-np.log(right).mean()", "-np.log(right).sum() / 2", "wrong number"),
        ("-np.log(right).mean()", "-np.log(right.mean(1)).mean()", "pools the examples"),
        ("np.arange(len(labels)), labels", ":, labels[0]", "right class"),
        ("probs[:, np", "probs[np", "wrong axis"),
    ],
    "ensembles.checkpoint_bug": [
        ("np.mean(saved, axis=0)", "np.sum(saved, axis=0) / step", "wrong number"),
        ("np.mean(saved,", "np.mean([*saved, params],", "last weights get in"),
        ("np.mean(saved,", "np.mean(saved[1:],", "left out"),
        ("% every == 0", "% every == 0 or step == 1", "wrong steps"),
    ],
    "ensembles.running_average": [
        ("self.decay * self.total", "0.9 * self.total", "keeps the wrong share"),
        ("self.decay * self.total", "self.decay**self.t * self.total", "fade evenly"),
        ("(1 - self.decay**self.t)", "1 - self.decay**self.t", "brackets"),
        ("self.total = self.decay *", "total = self.decay *", "not stored"),
        ("self.t += 1", "self.t += 2", "add up to 1"),
    ],
}


def verdict_on(name, old, new):
    posed = BY_NAME[name]
    code = posed.exercise.solution().code + "\n"
    assert old in code
    return posed.exercise.check(posed.answer(code.replace(old, new)))


@pytest.mark.parametrize(
    "name, old, new, words", [(name, *slip) for name, slips in SLIPS.items() for slip in slips]
)
def test_a_slip_is_named(name, old, new, words):
    verdict = verdict_on(name, old, new)
    assert verdict.status == "wrong"
    assert words in f"{verdict.mistake} {verdict.message}", verdict


def test_a_wrong_pick_is_told_what_it_would_look_like():
    exercise = BY_NAME["gradcheck.hunt"].exercise
    verdict = exercise.check(exercise.reference | {"A": "Activation 1"})
    assert verdict.message == f"{exercise.signs['activation1']} {exercise.clues['A']}"
