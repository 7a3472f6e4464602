"""Answers as learners write them, and the pieces that the lesson's labs rest on."""

import numpy as np
import pytest

from course_lib import finish, gradcheck_kernel, nn, ui
from course_lib.lessons.batchnorm import exercises, experiments, labs, recipes


def by_columns(x, gamma, beta):
    columns = [(c - c.mean()) / (np.mean((c - c.mean()) ** 2) + 1e-5) ** 0.5 for c in x.T]
    return np.array(columns).T * gamma + beta


def staged(x, gamma, beta, through_variance=True):
    """The backward pass one stage at a time, as in Ioffe and Szegedy's paper."""
    n, centred = len(x), x - x.mean(0)
    inverse = (x.var(0) + 1e-5) ** -0.5

    def backward(dy):
        dvar = (dy * gamma * centred).sum(0) * -0.5 * inverse**3 * through_variance
        dmean = -(dy * gamma * inverse).sum(0)
        dx = dy * gamma * inverse + dvar * 2 * centred / n + dmean / n
        return dx, (dy * centred * inverse).sum(0), dy.sum(0)

    return gamma * centred * inverse + beta, backward


def swapped(x, gamma, beta):
    y, backward = staged(x, gamma, beta)
    return y, lambda dy: [backward(dy)[i] for i in (0, 2, 1)]


def without_axis(x, gamma, beta):
    y, backward = staged(x, gamma, beta)
    x_hat, s = (y - beta) / gamma, np.sqrt(x.var(0) + 1e-5)

    def dx(g):
        return (g - g.mean() - x_hat * (g * x_hat).mean()) / s

    return y, lambda dy: (dx(dy * gamma), *backward(dy)[1:])


def own_row_only(x, gamma, beta):
    y, backward = staged(x, gamma, beta)
    x_hat, s, n = (y - beta) / gamma, np.sqrt(x.var(0) + 1e-5), len(x)
    return y, lambda dy: (gamma * dy * (1 - 1 / n - x_hat**2 / n) / s, *backward(dy)[1:])


def centre(x, running, decay, training):
    if training:
        return x - x.mean(0), running + (1 - decay) * (x.mean(0) - running)
    return x - running, running


@pytest.mark.parametrize(
    "exercise, answer, outcome",
    [
        (exercises.forward, by_columns, "passed"),
        (exercises.forward, lambda x, g, b: g * (x - x.mean(0)) / x.std(0) + b,
         "epsilon is missing"),
        (exercises.forward, lambda x, g, b: g * (x - x.mean(0)) / (x.var(0) + 10e-5) ** 0.5 + b,
         "epsilon is too large"),
        (exercises.forward, lambda x, g, b: g * (x - x.mean(0)) / (x.std(0) + 1e-8) + b,
         "epsilon has too little effect"),
        (exercises.forward, lambda *arrays: by_columns(*arrays).astype(np.float32), "passed"),
        (exercises.backward, nn.batchnorm, "passed"),
        (exercises.backward, own_row_only, "each row of dx uses only its own dy"),
        (exercises.modes_bug, lambda x, r, d, t: centre(x, r, d, True),
         "a prediction depends on its batch"),
        (exercises.rescue, {"lr": 0.001, "momentum": 0.9999}, "too much momentum"),
        (exercises.backward, staged, "passed"),
        (exercises.backward, swapped, "the gradients are in the wrong order"),
        (exercises.backward, without_axis, "the means in dx mix the columns"),
        (exercises.backward, lambda *arrays: staged(*arrays, through_variance=False),
         "the route through the spread is missing"),
        (exercises.modes_bug, centre, "passed"),
        (exercises.modes_bug, lambda x, r, d, t: centre(x, r, 1 - d, t),
         "decay is the wrong way round"),
        (exercises.modes_bug, lambda x, r, d, t: (centre(x, r, d, t)[0], centre(x, r, d, True)[1]),
         "evaluation changes the running mean"),
        (exercises.rescue, {"lr": 0.8, "momentum": 0}, "passed"),
        (exercises.rescue, {"lr": 0.1, "momentum": 0}, "the steps are too small"),
        (exercises.rescue, {"lr": 10, "momentum": 0}, "the steps are too large"),
        (exercises.rescue, {"lr": 1e4, "momentum": 0}, "it diverged"),
    ],
)  # fmt: skip
def test_answers(exercise, answer, outcome):
    verdict = exercise.check(answer)
    assert (verdict.mistake or verdict.status) == outcome, verdict


def test_a_learners_kernel_trains_and_keeps_the_running_statistics(fashion14):
    recipe = recipes.race(fashion14)

    def after_three_steps(kernel):
        for run in experiments.race_run(recipe.but(lr=0.01), kernel=kernel):
            if run.step == 3:
                return run.net.logits(fashion14.val.X[:20])

    np.testing.assert_allclose(after_three_steps(staged), after_three_steps(None), atol=2e-3)
    assert finish(experiments.race_run(recipe.but(lr=0.1), 0.1, staged)).val_accuracy > 0.7


def test_the_race_calls_the_learners_kernel(fashion14):
    assert isinstance(labs.race_lab(fashion14, lambda *arrays: 1 / 0).error, ZeroDivisionError)


@pytest.mark.parametrize(
    "returned",
    [
        lambda dx, dgamma, dbeta: dx,
        lambda dx, dgamma, dbeta: (dx, dgamma),
        lambda dx, dgamma, dbeta: (dx, None, None),
        lambda dx, dgamma, dbeta: (None, dgamma, dbeta),
        lambda dx, dgamma, dbeta: (dx, dgamma[None], dbeta[None]),
        lambda dx, dgamma, dbeta: [dx, dgamma, dbeta],
    ],
)
def test_the_gradient_check_says_ok_only_where_the_exercise_passes(returned):
    def kernel(x, gamma, beta):
        y, backward = staged(x, gamma, beta)
        return y, lambda dy: returned(*backward(dy))

    rng = np.random.default_rng(0)
    try:
        is_ok = (
            gradcheck_kernel(kernel, rng.normal(size=(5, 3)), *rng.normal(size=(2, 3))).verdict
            == "ok"
        )
    except ValueError:
        is_ok = False
    assert is_ok == exercises.backward.check(kernel).passed


def test_the_race_advises_a_lower_rate_only_where_that_is_a_cure(fashion14):
    lab = labs.race_lab(fashion14)
    lab.advance(20)
    assert "“plain”: there, a lower learning rate" in lab.caption
    lab.set(gain=10, lr=0.1)
    lab.advance(20)
    assert "plain network diverged: at this gain" in lab.caption and "lower" not in lab.caption


def test_the_race_explains_a_first_loss_that_overflows(fashion14):
    lab = labs.race_lab(recipes.race(fashion14).but(hidden=[16] * 50, steps=2, val_size=50))
    lab.set(gain=10)
    lab.advance()
    assert lab.error is None and "its loss was inf before any step" in lab.caption


def test_each_group_is_normalised_and_remembered_as_a_batch_of_its_own():
    rng = np.random.default_rng(0)
    x, params = rng.normal(size=(12, 3)), rng.normal(size=(2, 3))
    grouped = experiments.in_groups(nn.BatchNorm("grouped", 3), 4)
    y, _ = grouped.forward(x, params, training=True)
    separate = [nn.BatchNorm("separate", 3) for _ in range(3)]
    for first, layer in enumerate(separate):
        np.testing.assert_allclose(y[first::3], layer.forward(x[first::3], params, True)[0])
    for name in "mean", "variance":
        wanted = np.mean([getattr(layer, name) for layer in separate], axis=0)
        np.testing.assert_allclose(getattr(grouped, name), wanted)
    assert gradcheck_kernel(grouped.kernel, x, *params).verdict == "ok"


def test_groups_reach_the_layers_inside_a_shortcut(fashion14):
    run = next(experiments.noise_run(recipes.noise(fashion14).but(residual=True), 4))
    assert [layer.size for layer in experiments.norm_layers(run.net)] == [4, 4]


def test_the_groups_on_offer_divide_every_batch(fashion14):
    recipe = recipes.noise(fashion14).but(batch_size=20)
    with pytest.raises(ui.needs.UnsuitableRecipe, match="train_size that is a multiple"):
        labs.noise_lab(recipe)
    lab = labs.noise_lab(recipe.but(train_size=500))
    assert lab.controls["group"].values == [2, 4, 5, 10, 20] and lab.error is None
