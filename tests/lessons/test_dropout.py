"""Answers as learners write them, sharing no code with the references."""

import numpy as np
import pytest

from course_lib import nn, ui
from course_lib.lessons.dropout import exercises, experiments, labs, recipes
from course_lib.lessons.dropout.kernel_check import ADVICE


def uniform(x, q, rng):
    return rng.uniform(size=x.shape) <= q


def exact_count(x, q, rng):
    return rng.random(x.shape).argsort(axis=1) < round(q * x.shape[1])


def kernel(
    draw=uniform,
    forward=lambda x, m, q: x * m / q,
    back=lambda dy, m, q, x: dy * m / q,
    evaluate=lambda x, q: x,
    evaluate_back=None,
):
    """Inverted dropout, with any of its parts replaced."""

    def dropout(x, keep_prob, rng, training=True):
        if not training:
            return evaluate(x, keep_prob), lambda dy: (evaluate_back or evaluate)(dy, keep_prob)
        m = draw(x, keep_prob, rng)
        return forward(x, m, keep_prob), lambda dy: back(dy, m, keep_prob, x)

    return dropout


def remembers_only_the_latest_mask():
    latest = {}

    def draw(x, q, rng):
        latest["mask"] = uniform(x, q, rng)
        return latest["mask"]

    return kernel(draw, back=lambda dy, m, q, x: dy * latest["mask"] / q)


def masks_only_in_training(x, keep_prob, rng, training):
    if training:
        mask = uniform(x, keep_prob, rng) / keep_prob
    return x * mask if training else x, lambda dy: dy * mask


OWN = np.random.default_rng(7)
PLAIN = {"forward": lambda x, m, q: x * m, "back": lambda dy, m, q, x: dy * m}
KERNELS = [
    (nn.dropout, "passed"),
    (kernel(), "passed"),
    (kernel(exact_count), "passed"),
    (kernel(lambda x, q, rng: rng.binomial(1, q, x.shape)), "passed"),
    (kernel(lambda x, q, rng: OWN.random(x.shape) > 1 - q), "passed"),
    (kernel(forward=lambda x, m, q: np.where(m, x / q, 0).astype(np.float32)), "passed"),
    (kernel(lambda x, q, rng: rng.random(x.shape) > q), "keep and drop are swapped"),
    (kernel(lambda x, q, rng: rng.random(x.shape) > q, **PLAIN), "keep and drop are swapped"),
    (kernel(lambda x, q, rng: 1), "nothing is dropped"),
    (kernel(lambda x, q, rng: rng.normal(size=x.shape) < q), "the random numbers are not uniform"),
    (kernel(lambda x, q, rng: rng.random(len(x)) < q), "the shapes do not fit"),
    (kernel(lambda x, q, rng: rng.random(x.shape) < 0.5), "the wrong share is kept"),
    (kernel(lambda x, q, rng: uniform(x[0], q, rng)), "one mask is shared by all rows"),
    (kernel(lambda x, q, rng: uniform(x[:, :1], q, rng)), "whole examples are dropped"),
    (
        kernel(lambda x, q, rng: uniform(x, q, np.random.default_rng(0))),
        "the same mask on every call",
    ),
    (nn.plain_dropout, "no rescaling"),
    (kernel(forward=lambda x, m, q: x * m / (1 - q)), "the wrong scale"),
    (kernel(back=lambda dy, m, q, x: dy * uniform(x, q, OWN) / q), "backward uses another mask"),
    (remembers_only_the_latest_mask(), "backward uses another mask"),
    (kernel(back=lambda dy, m, q, x: dy), "backward ignores the mask"),
    (kernel(back=PLAIN["back"]), "backward has the wrong scale"),
    (kernel(evaluate_back=lambda dy, q: dy / q), "backward has the wrong scale"),
    (kernel(back=lambda dy, m, q, x: dy * x * m / q), "backward does not match forward"),
    (kernel(back=lambda dy, m, q, x: dy.clip(0) / q), "backward does not match forward"),
    (kernel(back=lambda dy, m, q, x: m / q), "dy is left out"),
    (kernel(back=lambda dy, m, q, x: dy * (x > 0) / q), "the mask is read from the values"),
    (kernel(evaluate_back=lambda dy, q: dy * uniform(dy, q, OWN)), "backward drops in evaluation"),
    (kernel(forward=lambda x, m, q: x * m / (q + 1e-6)), "passed"),
    (kernel(forward=lambda x, m, q: x / (m * q)), "the output is not finite"),
    (kernel(lambda x, q, rng: rng.random() < q), "all or nothing"),
    (
        lambda x, training, **rest: kernel()(x, training=not training, **rest),
        "the modes are swapped",
    ),
    (masks_only_in_training, "it breaks in evaluation"),
    (
        lambda x, training, **rest: kernel()(x, **rest) if training else (x, None),
        "it breaks in evaluation",
    ),
    (kernel(back=lambda dy, m, q, x: dy * (x * m > 0) / q), "the mask is read from the values"),
    (kernel(back=lambda dy, m, q, x: dy * (x * m != 0) / q), "the mask is read from the values"),
    (kernel(evaluate=lambda x, q: x * uniform(x, q, OWN) / q), "dropping in evaluation"),
    (kernel(evaluate=lambda x, q: x * q), "the wrong scale in evaluation"),
]


def outcome(verdict):
    return verdict.mistake or verdict.status


@pytest.mark.parametrize("answer, expected", KERNELS)
def test_inverted_dropout(answer, expected, seed):
    assert outcome(exercises.inverted.check(answer, seed)) == expected


def test_every_piece_of_advice_is_tried():
    assert {expected for _, expected in KERNELS} == {"passed", *ADVICE}


@pytest.mark.parametrize(
    "answer, words",
    [
        (kernel(forward=lambda x, m, q: np.multiply(x, m / q, out=x)), "changed its argument x"),
        (kernel(back=lambda dy, m, q, x: None), "returned None"),
        (kernel(forward=lambda x, m, q: x[m]), "must have shape"),
        (lambda x, **settings: x, "2 values"),
        (lambda x, **settings: (x, x), "must be the function"),
        (lambda x, **settings: (x, None), "is None"),
    ],
)
def test_a_kernel_in_the_wrong_form(answer, words):
    assert words in exercises.inverted.check(answer).message


@pytest.mark.parametrize(
    "answer, expected",
    [
        (nn.plain_dropout, "passed"),
        (kernel(exact_count, **PLAIN, evaluate=lambda x, q: q * x), "passed"),
        (
            kernel(lambda x, q, rng: uniform(x[0], q, rng), **PLAIN),
            "one mask is shared by all rows",
        ),
        (experiments.unscaled_dropout, "the wrong scale in evaluation"),
        (nn.dropout, "the wrong scale"),
    ],
)
def test_plain_dropout(answer, expected):
    assert outcome(exercises.plain_bug.check(answer)) == expected


def passes(net, X, masks):
    return net.forward(np.vstack([X] * masks), training=True)[0].reshape(masks, len(X), -1)


def probabilities(net, X, masks):
    scores = np.exp(passes(net, X, masks).astype(float))
    return scores / scores.sum(axis=2, keepdims=True)


@pytest.mark.parametrize(
    "answer, expected",
    [
        (lambda *given: probabilities(*given).mean(axis=0), "passed"),
        (lambda *given: probabilities(*given).sum(axis=0), "sum for mean"),
        (lambda *given: probabilities(*given).mean(axis=1), "wrong shape"),
        (lambda *given: probabilities(*given)[-1], "one pass only"),
        (lambda *given: passes(*given).mean(axis=0), "softmax is missing"),
        (lambda *given: np.exp(passes(*given)).mean(axis=0), "not probabilities"),
        (lambda *given: nn.softmax(passes(*given).mean(axis=0)), "the logits are averaged"),
        (lambda *given: nn.softmax(passes(*given).sum(axis=0)), "the logits are averaged"),
        (lambda *given: nn.softmax(probabilities(*given).mean(axis=0)), "softmax is applied twice"),
        (lambda *given: probabilities(*given).mean(axis=0)[::-1], "another average"),
        (
            lambda *given: np.eye(3)[passes(*given).argmax(axis=2)].mean(axis=0),
            "only the winners are counted",
        ),
        (
            lambda net, X, k: probabilities(net, X, max(k - 1, 1)).mean(axis=0),
            "the wrong number of passes",
        ),
        (lambda net, X, k: probabilities(net, X, k + 1).mean(axis=0), "the wrong number of passes"),
        (lambda net, X, k: probabilities(net, X, 100).mean(axis=0), "the wrong number of passes"),
        (
            lambda net, X, k: probabilities(net, X, k)[1:].sum(axis=0) / k,
            "the passes and the divisor differ",
        ),
        (
            lambda net, X, k: probabilities(net, X, k)[-1] / k,
            "one pass's worth is divided by masks",
        ),
        (
            lambda net, X, k: probabilities(net, X, k).mean(axis=0) / k,
            "one pass's worth is divided by masks",
        ),
        (
            lambda net, X, k: nn.softmax(net.forward(X, training=True)),
            "a pair and an array are mixed up",
        ),
        (lambda net, X, masks: net.predict_proba(X), "evaluation mode"),
    ],
)
def test_votes(answer, expected, seed):
    assert outcome(exercises.sampled_vote.check(answer, seed)) == expected


@pytest.mark.parametrize(
    "keep_prob, lr, expected, words",
    [
        (0.4, 0.001, "passed", "Without dropout"),
        (1, 0.0002, "passed", "early stopping"),
        (0.5, 0.03, "the rate is too high", "lower `lr`"),
    ],
)
def test_tuning(keep_prob, lr, expected, words):
    verdict = exercises.wrong_labels.check({"keep_prob": keep_prob, "lr": lr, "momentum": 0.9})
    assert outcome(verdict) == expected and words in repr(verdict)


@pytest.mark.parametrize("hidden", [[12, 12], [5], [7, 3, 9]])
def test_a_thinned_network_is_the_network_under_its_mask(hidden):
    recipe = recipes.small().but(hidden=hidden, steps=20)
    net, X = recipe.train().net, recipe.data.val.X
    mask = experiments.numbered_mask(1, net, 0.7)
    rows = iter(mask)
    worn = recipe.but(dropout=kernel(lambda x, q, rng: next(rows))).new_network()
    worn.params = net.params
    thinned = experiments.thinned(net, mask, 0.7)
    assert thinned.logits(X) == pytest.approx(worn.forward(X, training=True)[0], abs=1e-4)


def test_the_mask_lab_follows_its_recipe_and_says_when_it_diverged():
    brief = recipes.small().but(hidden=[7, 3, 9], steps=10, keep_prob=0.35)
    lab = labs.mask_lab(brief)
    assert lab.values["keep_prob"] == 0.35 and "of 19 hidden units" in lab.caption
    assert labs.mask_lab(brief.but(lr=1e6)).caption.startswith("Diverged")


def test_the_mask_lab_refuses_shortcuts_which_a_dropped_unit_would_not_cut():
    with pytest.raises(ui.needs.UnsuitableRecipe, match="residual=False"):
        labs.mask_lab(recipes.small().but(residual=True))


def test_the_scale_lab_says_what_lies_outside_it():
    lab = labs.scale_lab()
    assert "off the top" not in lab.caption and "Beyond" not in lab.caption
    lab.set(keep_prob=1)
    assert "off the top" in lab.caption
    lab.set(dropout="inverted", keep_prob=0.1)
    assert f"edge: {np.sum(lab.result[0] > 25)} of the sums" in lab.caption


def test_the_race_says_when_its_figures_were_measured(fashion14):
    lab = labs.overfit_lab(fashion14)
    lab.advance(steps=24)
    assert lab.caption.startswith("Step 25 of 800 (last measured at step 20).")


def test_the_learners_kernel_runs_only_when_chosen(fashion14):
    def unfinished(x, **settings):
        raise NotImplementedError

    lab = labs.overfit_lab(fashion14, yours=unfinished)
    assert lab.error is None
    lab.set(dropout="yours")
    assert lab.caption.startswith("Waiting for your code")


def test_divergence_is_explained_and_a_lower_rate_recovers(fashion14):
    lab = labs.overfit_lab(fashion14)
    lab.set(lr=10)
    lab.advance()
    assert "a lower learning rate" in lab.caption
    lab.set(lr=0.002)
    lab.advance(steps=100)
    assert all(run.val_accuracy > 0.7 for run in lab.result)
