"""Slips that are named by a property. Each is the printed solution, with some text replaced."""

import numpy as np
import pytest

from course_lib.ui.errors import describe
from tests.lessons.cells import POSED

BY_NAME = {repr(posed): posed for posed in POSED}

SLOPE, SCALED = "(s + x * s * (1 - s))", "(X - X_train.mean(axis=0)) / spread"
LIMIT, COSTS = "6 / (fan_in + fan_out)", "-np.log(right_class).mean()"
HALVINGS, MEAN = "0.5 ** (epoch // every)", "np.mean(probabilities, axis=0)"
SLIPS = {
    "activations.write_relu": [
        ("np.maximum(x, 0)", "x[x > 0]", "y has the wrong shape"),
        ("(x > 0)", "(x > 1)", "the slope changes in the wrong place"),
        ("dy * (x > 0)", "np.where(x > 0, dy, 1)", "part of dx is not multiplied by dy"),
        ("dy * (x > 0)", "np.sum(dy * (x > 0))", "dx has the wrong shape"),
        ("dy * (x > 0)", "dy * (dy * x > 0)", "the slope depends on dy"),
        ("dy * (x > 0)", "dy * 2 * y", "the slope varies with x right of zero"),
    ],
    "activations.leaky_bug": [
        ("dy, 0.01 * dy", "dy, 0.02 * dy", "the wrong slope left of zero"),
        ("dy, 0.01 * dy", "x, 0.01 * dy", "part of dx is not multiplied by dy"),
    ],
    "activations.write_silu": [
        (SLOPE, "(s * x * s * (1 - s))", "the two terms are multiplied"),
        (SLOPE, "(x * s * (1 - s) - s)", "the two terms are subtracted"),
        (SLOPE, "(s + x * s * 1 - s)", "the slope does not follow the product rule"),
        ("nn.sigmoid(x)", "1 / 1 + np.exp(-x), 0", "the output is not x times the sigmoid"),
        ("dy * " + SLOPE, "s + x * nn.sigmoid(dy)[0]", "part of dx is not multiplied by dy"),
    ],
    "preprocessing.standardize_bug": [
        (SCALED, f"np.where(X_train.std(0) > 0, {SCALED}, X)", "a constant pixel is not centred"),
        ("constant, 1,", "constant, 0.01,", "a constant pixel is scaled"),
        ("constant, 1,", "X_train.std(0) < 0.1, 1,", "real spreads are changed too"),
        ("constant, 1,", "X_train.mean(0) == 0, 1,", "a constant pixel divides by zero"),
        ("X_train.std(axis=0)", "np.ptp(X_train, axis=0)", "the divisor is not the spread"),
        (SCALED, "(X - X.mean(0)) / (X.std(0) + 1)", "a statistic comes from X"),
        (SCALED, "X / spread - X_train.mean(0)", "not centred on the training mean"),
        ("(X - ", "(X_train - ", "the training split comes back"),
    ],
    "preprocessing.whitening": [
        ("variances)", "variances.sum())", "a direction is not divided by its own spread"),
        ("/ np.sqrt(variances)", "* variances", "multiplied where it should be divided"),
        ("directions / np.sqrt(variances)", "directions.T / variances", "divided by the variance"),
        ("@ directions", "@ directions @ directions[::-1]", "the features are still correlated"),
        ("variances)", "variances * len(X_train))", "a constant factor too many"),
    ],
    "initialization.twins_bug": [
        ("0.1", "0.1 / fan_in**0.5", "the spread depends on the layer's size"),
        ("rng.normal", "np.random.default_rng(0).normal", "every layer gets the same numbers"),
    ],
    "initialization.uniform_bug": [
        (LIMIT, "6 / fan_in + fan_out", "the spread grows with a fan"),
        (LIMIT, "6 / fan_out", "the fan-in is left out"),
        (LIMIT, "9 / fan_in", "the fan-out is left out"),
        (LIMIT, "6 / (fan_in * fan_out)", "the spread falls too fast"),
        (LIMIT, f"np.sqrt({LIMIT})", "the spread falls too slowly"),
        (LIMIT, "6 / fan_in + 6 / fan_out", "the fans are combined wrongly"),
    ],
    "initialization.relu_init": [
        ("2 / fan_in", "1 / fan_out", "it depends on the fan-out"),
        (
            "size=(fan_in, fan_out))",
            "size=(fan_in, fan_out)).clip(0)",
            "the negative weights are cut off",
        ),
    ],
    "babysitting.shuffle_bug": [
        ("len(y)", "y", "rows are repeated or left out"),
        ("X[order], y[order]", "np.roll(X, order[0], 0), y", "rows lose their labels"),
    ],
    "babysitting.loss": [
        (COSTS, COSTS + " / len(labels)", "not a mean over the rows"),
        (COSTS, "-np.log(right_class[1:]).sum() / len(labels)", "the rows do not count equally"),
        (COSTS, "-np.log2(right_class).sum()", "sum for mean"),
        (COSTS, "-np.log(1 - right_class).mean()", "a row's cost is not -ln p"),
        (COSTS, "-np.log(probs[:, labels]).mean(0)", "more than one number"),
    ],
    "babysitting.stop_rule": [
        ("not np.isfinite", "np.isfinite", "the test for overflow is reversed"),
        ("or losses[-1] >", "or np.mean(losses) >", "it reacts late"),
        ("or losses[-1] >", "or losses[:2][-1] >", "it misses a late jump"),
        ("3 * losses[0]", "losses[0] + 4", "the limit is not a multiple of the first loss"),
    ],
    "optimizers.nesterov": [
        ("- self.lr * grad", "- self.lr * x", "the move depends on x"),
        ("self.momentum * old -", "0.9 * old -", "self.velocity is updated wrongly"),
        ("(1 + self.momentum) *", "self.lr * (1 + self.momentum) *", "the rate is misapplied"),
        ("(1 + self.momentum)", "2", "the new velocity has the wrong factor"),
    ],
    "optimizers.rmsprop_bug": [
        ("grad**2", "grad**2 / len(grad)", "the parameters affect one another"),
        ("(1 - self.decay) *", "1 - self.decay *", "self.squares is updated wrongly"),
        ("self.lr * grad", "self.lr * grad**2", "the gradient's sign is mishandled"),
    ],
    "optimizers.adam": [
        ("self.beta2 * self.s", "self.beta2 * self.m", "self.s is updated wrongly"),
        (
            "np.sqrt(s_hat)",
            "np.sqrt(self.s) / (1 - self.beta2**self.t)",
            "the bias correction is wrong",
        ),
        ("s_hat = self.s", "s_hat = grad**2", "the move is built from the wrong values"),
        ("/ (np.sqrt(s_hat)", "* (np.sqrt(s_hat)", "the gradient's size does not cancel"),
    ],
    "dropout.inverted": [
        ("rng.random", "rng.standard_normal", "the random numbers are not uniform")
    ],
    "dropout.sampled_vote": [
        ("nn.softmax(logits)", "logits", "softmax is missing"),
        (
            MEAN,
            "np.average(probabilities, 0, 4.0 ** np.arange(masks).clip(0, 9))",
            "another average",
        ),
        (MEAN, "nn.softmax(np.sum(probabilities, axis=0))", "softmax is applied twice"),
    ],
    "schedules.cosine_decay": [
        ("np.pi * progress", "np.pi / total * t / total", "the angle is wrong"),
        (") / 2", ") / 3", "the wave is scaled or shifted wrongly"),
        ("peak * (1 +", "(peak +", "the peak does not multiply the whole"),
        ("min(t / total, 1)", "1 if t == total else t / total % 1", "the rate does not stay at 0"),
    ],
    "schedules.clock_bug": [
        (HALVINGS, "(0.5 if epoch and epoch % every == 0 else 1)", "the rate goes up"),
        (HALVINGS, "(0.5 if epoch >= every else 1)", "it halves only once"),
        (HALVINGS, "0.5 * (epoch // every)", "it does not start at the peak"),
        (HALVINGS, "1 / (1 + epoch // every)", "the cuts are not halvings"),
        (HALVINGS, "0.5 ** (epoch // (every + 1))", "it falls at the wrong steps"),
    ],
}


@pytest.mark.parametrize(
    "name, old, new, mistake", [(name, *slip) for name, slips in SLIPS.items() for slip in slips]
)
def test_a_slip_is_named(name, old, new, mistake, seed):
    posed = BY_NAME[name]
    code = posed.exercise.solution().code
    assert old in code
    verdict = posed.exercise.check(posed.answer(code.replace(old, new)), seed)
    assert verdict.mistake == mistake, verdict


PROBED = [BY_NAME[name] for name in SLIPS if hasattr(BY_NAME[name].exercise, "signs")]


@pytest.mark.parametrize("posed", PROBED, ids=repr)
def test_the_solution_shows_no_sign_of_a_slip(posed):
    assert not list(posed.exercise.signs(posed.exercise.reference))


@pytest.mark.parametrize("combine", [np.mean, np.sum])
def test_a_vote_of_logits_is_named_whatever_the_network(combine):
    def vote(net, X, masks):
        odds = np.exp(combine([net.forward(X, True)[0] for _ in range(masks)], 0, dtype=float))
        return odds / odds.sum(axis=1, keepdims=True)

    exercise = BY_NAME["dropout.sampled_vote"].exercise
    assert {exercise.check(vote, seed).mistake for seed in range(40)} == {"the logits are averaged"}


@pytest.mark.parametrize(
    "code, words",
    [
        ("rng.randn(2, 3)", "rng.standard_normal"),
        ("rng.random(2, 3)", "A shape is one argument"),
        ("rng.normal(0, 1, 2, 3)", "A shape is one argument"),
        ("np.random.rand(x.shape)", "each size separately"),
        ("n = np.arange(3); n /= 2", "array of floats"),
        ("x ^ 2", "`**`"),
        ("x > 0 & x < 1", "each comparison needs brackets"),
        ("x(1 - x)", "lacks its `*`"),
        ("x.shape()", "`x.shape` takes none"),
        ("1 - (x, print)", "unpack it"),
        ("x - x.mean", "Call it"),
        ("rng.shuffle(x)[0]", "work in place"),
        ("[2.3] > 6.9", "Pick one entry"),
        ("list(3)", "range(n)"),
        ("[2.3][1]", "its last entry"),
        ("x[2, 0]", "the row comes first"),
        ("x - x.mean(axis=1)", "`axis=`"),
        ("x @ x", "as many columns"),
        ("np.concatenate(x, x)", "in one list"),
        ("np.concatenate([x, x.T])", "agree in every size"),
        ("rng.uniform(x.shape)", "the shape last"),
        ("rng.random(np.ones((99, 2)))", "Pass `x.shape`"),
        ("x[x]", "whole numbers"),
        ("def f(): total += 1\nf()", "before it has a value"),
        ("cos(1)", "np.cos"),
        ("1 == nan", "np.isnan"),
        ("np.ln(2)", "np.log"),
    ],
)
def test_a_beginners_error_keeps_its_words_and_gains_a_cause(code, words):
    with pytest.raises(Exception) as caught:
        exec(code, {"np": np, "x": np.ones((2, 3)), "rng": np.random.default_rng(0)})
    assert str(caught.value) in describe(caught.value) and words in describe(caught.value)
