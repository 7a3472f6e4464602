"""Answers as learners write them, sharing no code with the references or the known mistakes."""

import numpy as np
import pytest

from course_lib import data, optim, ui
from course_lib.lessons.optimizers import exercises, experiments, labs, network_map, recipes


def rule(step):
    """An optimizer class with this `step`, its settings as attributes, and empty state."""

    def __init__(self, lr, **settings):
        vars(self).update({"lr": lr, "m": 0.0, "s": 0.0, "v": 0.0, "t": 0}, **settings)

    return type("Mine", (), {"__init__": __init__, "step": step})


def nesterov_as_in_pytorch(self, x, grad):
    self.v = self.momentum * self.v + grad
    x -= self.lr * (grad + self.momentum * self.v)


def nesterov_aliased(self, x, grad):
    old = self.v
    self.v *= self.momentum
    self.v -= self.lr * grad
    x += -self.momentum * old + (1 + self.momentum) * self.v


def nesterov_aliased_from_zeros(self, x, grad):
    self.v = self.v + np.zeros_like(x)
    nesterov_aliased(self, x, grad)


def nesterov_rebinding(self, x, grad):
    self.v = self.momentum * self.v - self.lr * grad
    return x + self.momentum * self.v - self.lr * grad


def nesterov_copying(self, x, grad):
    old = self.v.copy()
    self.v = self.momentum * old - self.lr * grad


def nesterov_subtracting_both(self, x, grad):
    old, self.v = self.v, self.momentum * self.v - self.lr * grad
    x -= self.momentum * old + (1 + self.momentum) * self.v


def rmsprop_by_norm(self, x, grad):
    self.s = self.decay * self.s + (1 - self.decay) * np.linalg.norm(grad) ** 2
    x -= self.lr * grad / (self.s**0.5 + self.eps)


def rmsprop(self, x, grad):
    self.s += (1 - self.decay) * (grad * grad - self.s)
    x[...] = x - self.lr / (self.s**0.5 + self.eps) * grad


def adam(first_t=1, corrected=True):
    """The compact form in section 2 of the paper."""

    def step(self, x, grad):
        t, self.t = self.t + first_t, self.t + 1
        self.m += (1 - self.beta1) * (grad - self.m)
        self.s += (1 - self.beta2) * (grad**2 - self.s)
        factor = np.sqrt(1 - self.beta2**t) / (1 - self.beta1**t) if corrected else 1
        x -= self.lr * factor * self.m / (np.sqrt(self.s) + self.eps)

    return step


@pytest.mark.parametrize(
    "exercise, step, outcome",
    [
        (exercises.nesterov, nesterov_as_in_pytorch, "passed"),
        (exercises.nesterov, nesterov_aliased, "this is plain momentum"),
        (exercises.nesterov, nesterov_aliased_from_zeros, "this is plain momentum"),
        (exercises.nesterov, nesterov_rebinding, "x never moves"),
        (exercises.nesterov, lambda self, x, grad: None, "not attempted"),
        (exercises.nesterov, nesterov_copying, "a number has no copy method"),
        (exercises.nesterov, nesterov_subtracting_both, "one term has the wrong sign"),
        (exercises.rmsprop_bug, rmsprop, "passed"),
        (exercises.rmsprop_bug, rmsprop_by_norm, "parameters still share a divisor"),
        (exercises.adam, adam(), "passed"),
        (exercises.adam, adam(corrected=False), "no bias correction"),
        (exercises.adam, adam(first_t=0), "the first step is not a number"),
        (exercises.adam, adam(first_t=2), "t starts from 2"),
    ],
)
def test_update_rules(exercise, step, outcome):
    verdict = exercise.check(rule(step))
    assert (verdict.mistake or verdict.status) == outcome, verdict


@pytest.mark.parametrize("exercise", [exercises.nesterov, exercises.rmsprop_bug, exercises.adam])
def test_the_librarys_rule_passes(exercise):
    assert exercise.check(*exercise.off_limits)


def test_settings_may_have_other_names():
    assert exercises.nesterov.check(lambda eta, mu: optim.Nesterov(eta, mu))


def test_a_forgotten_self_is_named():
    def step(self, x, grad):
        x -= lr * grad  # noqa: F821

    assert "`self.lr`" in exercises.adam.check(rule(step)).message


def test_a_rate_at_its_limit_is_cured_by_more_momentum():
    verdict = exercises.tuning.check({"lr": 0.009, "momentum": 0.8})
    assert verdict.mistake == "at the stability limit"
    assert list(verdict.moves) == [ui.Move("raise", "momentum")]
    assert exercises.tuning.check({"lr": 0.009, "momentum": 0.82})


@pytest.mark.parametrize(
    "lr, momentum, words",
    [(0.04, 0, "for ever"), (0.06, 0.5, "for ever"), (0.08, 0.5, "wider"), (0.06, 0.99, "Loss")],
)
def test_the_ravines_caption_follows_the_swings(lr, momentum, words):
    lab = labs.map_lab()
    lab.set(lr=lr, momentum=momentum)
    assert words in lab.caption
    swings = np.abs(lab.result[4].points[-10:, 1])
    assert np.allclose(swings, swings[0]) == (words == "for ever")
    assert np.all(np.diff(swings) > 1e-6) == (words == "wider")


@pytest.mark.parametrize("make_lab", [labs.paths_lab, labs.race_lab])
def test_two_rules_of_ones_own_are_told_apart(make_lab):
    def step(self, x, grad):
        x -= self.lr * grad

    lab = make_lab(rule(step), rule(step))
    (legend,) = lab._canvas.figure.legends
    assert [text.get_text() for text in legend.texts] == ["Mine (1)", "Mine (2)"]
    assert len({line.get_color() for line in legend.get_lines()}) == 2
    assert "Mine (1)" in lab.caption and "Mine (2)" in lab.caption


def test_the_race_shows_the_loss_that_the_lesson_asks_for():
    loss_ax = labs.race_lab()._canvas.figure.axes[-1]
    assert any(list(line.get_ydata()) == [0.1, 0.1] for line in loss_ax.lines)


@pytest.mark.parametrize(
    "lr, momentum, outcome",
    [
        (0.007, 0.85, "passed"),
        (0.01, 0.9, "past the stability limit"),
        (0.008, 0.99, "still swinging"),
        (0.004, 0.5, "too slow along the floor"),
        (0.004, 1.5, "wrong"),
    ],
)
def test_tuning(lr, momentum, outcome):
    verdict = exercises.tuning.check({"lr": lr, "momentum": momentum})
    assert (verdict.mistake or verdict.status) == outcome, verdict


@pytest.mark.parametrize("make_lab", [labs.paths_lab, labs.race_lab])
def test_a_learners_optimizer_runs_in_a_lab_and_its_error_shows(make_lab):
    def step(self, x, grad):
        x -= self.lr * grad

    lab = make_lab(optim.SGD, rule(step))
    lab.advance(steps=20)
    assert list(lab.result[0].losses) == list(lab.result[1].losses)
    assert "no attribute 'momentum'" in make_lab(rule(nesterov_aliased)).caption


def test_choosing_a_cell_keeps_the_networks_and_anything_else_starts_them_again():
    lab = network_map.lab()
    lab.advance(steps=4)
    lab.set(lr=0.2)
    assert lab.result.sweep.step == 5
    row, column = network_map.cell_at(lab.result.lr, lab.result.momentum)
    assert (network_map.MOMENTA[row], network_map.RATES[column]) == (0.8, 0.2)
    for start_again in lab.restart, lambda: lab.set(batch_size=8), lambda: lab.set(rule="Nesterov"):
        lab.advance(steps=2)
        start_again()
        assert (lab.result.sweep.step, lab.error) == (1, None)


@pytest.mark.parametrize(
    "optimizer, starts",
    [(optim.Nesterov(1e-5, 0.5), [1e-5, 0.01, 0.5]), (optim.Adam(0.002), [0.03, 0.002, 0.9])],
)
def test_the_races_sliders_start_at_the_recipes_optimizer(optimizer, starts):
    lab = labs.race_lab(recipes.race().but(optimizer=optimizer))
    assert [lab.values[name] for name in ("lr", "adaptive_lr", "momentum")] == starts


def test_the_race_refuses_a_wrapper_that_its_racers_would_drop():
    with pytest.raises(ui.needs.UnsuitableRecipe, match="no wrapper"):
        labs.race_lab(recipes.race().but(optimizer=optim.Clipped(optim.SGD())))


@pytest.mark.parametrize(
    "change",
    [
        {"optimizer": optim.Adam(0.01)},
        {"optimizer": optim.Clipped(optim.Momentum(0.1), max_norm=0.1)},
        {"schedule": optim.Cosine},
    ],
)
def test_the_dot_is_the_recipes_own_run_and_lines_that_do_not_hold_are_left_out(change):
    recipe = recipes.grid(data.moons(n=60)).but(hidden=[4], steps=8, **change)
    lab = network_map.lab(recipe)
    lab.advance()
    cell = network_map.cell_at(lab.result.lr, lab.result.momentum)
    assert lab.result.sweep.net(*cell).params == pytest.approx(recipe.train().net.params, abs=1e-5)
    assert lab.caption.startswith("Step 8 of 8") and "white line" not in lab.caption


def test_the_ravine_beside_the_networks_has_the_curvature_that_its_limit_is_drawn_for():
    rates = np.array([0.99, 1.01]) * 2 / experiments.GRID_CURVATURE
    ((under, over),) = experiments.ravine_grid(recipes.grid(), rates, np.zeros((1, 1)))
    assert under < 1e-4 and over == np.inf
