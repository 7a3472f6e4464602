"""Each test backs a sentence of lesson 07."""

import numpy as np
import pytest

from course_lib import data, gradcheck, gradcheck_kernel, gradcheck_network, nn
from course_lib.lessons.gradcheck import exercises, experiments, labs, mistakes, recipes, suspects
from course_lib.lessons.gradcheck.experiments import (
    STEPS,
    errors_of,
    numerical_gradient,
    relative_error,
    slope_error,
    within_tolerance,
)
from tests.lessons import cells


@pytest.fixture(scope="module")
def cases(seed):
    return experiments.hard_cases(seed)


def best(curve="sin(x)", formula="central", dtype="float64"):
    errors = slope_error(curve, formula, dtype, STEPS)
    return STEPS[errors.argmin()], errors.min()


def hunt(name, seed, l2=0.0, burn_in=None, **changes):
    recipe = recipes.burn_in(data.moons(seed=seed)).but(seed=seed, l2=l2, **changes)
    *_, (_, errors) = suspects.examine(recipe, name, recipe.steps if burn_in is None else burn_in)
    return {tensor: values.max() for tensor, values in errors.items()}


def test_a_wrong_gradient_trains_as_well_and_a_check_finds_it(fashion14, seed):
    runs = experiments.twins(recipes.base(fashion14).but(seed=seed))
    X, y = fashion14.train.X, fashion14.train.y
    assert len(runs["A"].history.step) == 1 + 5  # the start, and five epochs
    assert runs["B"].val_accuracy > max(0.8, runs["A"].val_accuracy - 0.03)
    A, B = (experiments.as_problem(run.net, X[:8], y[:8], "linear2.b") for run in runs.values())
    assert errors_of(A).max() < 1e-5 and errors_of(B).max() > 0.1
    report = gradcheck_network(runs["B"].net, X, y)
    assert list(report.tensors.values()) == ["bug"] * 4 + ["ok"] * 2
    assert round((1 - 64 / runs["B"].net.params.size) ** 20, 2) == 0.93


def test_the_best_step_and_its_digits():
    h, error = best()
    assert 2e-6 < h < 3e-5 and error < 3e-11
    assert 300 < best(formula="forward")[1] / error < 5000
    h, error = best(dtype="float32")
    assert 2e-3 < h < 3e-2 and 1e-6 < error < 3e-5
    assert slope_error("sin(x)", "central", "float32", 1e-5) > 1e-3


def test_the_best_step_depends_on_the_function():
    assert 5 * best("sin(100 x)")[0] < best()[0] < best("10,000 + sin(x)")[0] / 5
    assert slope_error("x²", "central", "float64", 1.0) < 1e-14


def test_a_kinks_error_ends_at_once_and_a_smooth_one_fades():
    code = cells.cell_with("def stencil", 7).partition("def picture")[0]
    cells.run(code, names := {"np": np})

    def error(kernel, x, h):
        return relative_error(*names["stencil"](kernel, x, h)[1:])

    assert error(nn.relu, -0.2, 0.25) == error(nn.relu, 0.0, 1e-3) == 1
    assert error(nn.relu, -0.2, 0.2) == 0
    slopes = [[names["stencil"](nn.relu, x, h)[2] for x in (-0.2, 0.0)] for h in (0.5, 0.25)]
    np.testing.assert_allclose(slopes, [[0.3, 0.5], [0.1, 0.5]])  # n moves, except on the kink
    assert error(nn.tanh, 0.0, 0.1) / error(nn.tanh, 0.0, 0.01) == pytest.approx(100, rel=0.05)


def test_many_examples_bring_kinks_into_reach(fashion14, seed):
    base = recipes.base(fashion14).but(seed=seed)
    few, many = (experiments.kinks_in_reach(base, n) for n in (10, 10_000))
    assert few == 0 < many


def test_who_fools_which_judge(cases):
    def failing(passes, factor):
        return {
            name
            for name, (f, x, grad) in cases.items()
            if not passes(factor * grad, numerical_gradient(f, x)).all()
        }

    def plain(a, n):
        return relative_error(a, n) <= 1e-2

    def floored(a, n):
        return np.abs(a - n) / np.maximum(mistakes.larger(a, n), 1e-6) <= 1e-2

    assert failing(plain, 1) == cases.keys() - {"ordinary net", "tiny loss"}
    assert failing(within_tolerance, 1) == failing(floored, 1) == {"kink", "huge constant"}
    assert failing(plain, 2) == cases.keys()
    assert failing(within_tolerance, 2) == cases.keys() - {"tiny loss"}
    assert "tiny loss" not in failing(within_tolerance, 0)
    f, x, grad = cases["deep, small weights"]
    for passes in within_tolerance, floored:
        assert passes(2 * grad, numerical_gradient(f, x))[:9].all()


def test_the_deep_nets_small_entries_fail_and_no_step_rescues_them(cases):
    deep = cases["deep, small weights"]
    assert np.abs(deep.grad[errors_of(deep) > 1e-2]).max() < 1e-8
    assert all(errors_of(deep, h).max() > 1e-4 for h in labs.TRIAL_STEPS)


def test_our_checker_copes(cases):
    for name, (f, x, grad) in cases.items():
        expected = "inconclusive" if name == "huge constant" else "ok"
        assert gradcheck(f, x, grad).verdict == expected, name
        assert gradcheck(f, x, 2 * grad).verdict == "bug", name


def test_negligible_entries_are_named_and_compared_only_roughly(cases):
    f, x, grad = cases["deep, small weights"]
    assert "Negligible" in str(gradcheck(f, x, grad))
    assert "slope is zero" in str(gradcheck(*cases["true zero"]))
    tiny = np.abs(grad) < 1e-9
    assert gradcheck(f, x, np.where(tiny, 2, 1) * grad).verdict == "bug"
    assert gradcheck(f, x, np.where(tiny, 1.0001, 1) * grad).verdict == "ok"


def test_summing_the_outputs_hides_the_swish_bug(seed):
    swish, x = exercises.swish_bug.planted, np.random.default_rng(seed).normal(size=6)
    assert gradcheck(lambda x: swish(x)[0].sum(), x, swish(x)[1](np.ones(6))).verdict == "ok"
    assert gradcheck_kernel(swish, x).verdict == "bug"
    assert gradcheck_kernel(exercises.swish, x).verdict == "ok"


def test_masks_must_be_frozen(seed):
    code = cells.cell_with("def dropped", 7)
    assert "default_rng(0)" in code
    names = {"np": np, "nn": nn, "experiments": experiments}
    cells.run(code.replace("default_rng(0)", f"default_rng({seed})"), names)
    assert np.abs(names["fresh"]).max() > 1e4
    assert set(names["frozen"].round(6)) <= {0, 2}


def test_a_penalty_hides_the_data_term(seed):
    assert experiments.penalty_only_error(0, seed) == 1
    assert experiments.penalty_only_error(0.01, seed) < 1e-4


@pytest.mark.parametrize("l2, burn_in, caught", [(0, 30, "AB"), (0.1, 30, "ABCE"), (0.1, 0, "ABE")])
def test_which_suspects_are_caught(l2, burn_in, caught, seed):
    for name in suspects.NAMES:
        worst = max(hunt(name, seed, l2, burn_in).values())
        assert worst > 1e-2 if name in caught else worst < 1e-4, name


def test_each_bug_leaves_its_own_pattern(seed):
    def wrong(name):
        return [t.removeprefix("linear") for t, e in hunt(name, seed, 0.1).items() if e > 1e-4]

    assert wrong("A") == ["1.W", "1.b", "2.W", "2.b"]
    assert wrong("B") == ["2.b"]
    assert wrong("C") == ["1.b", "2.b", "3.b"]
    assert wrong("E") == ["1.W", "2.W", "3.W"]


def test_a_third_hidden_layer_leaves_the_first_suspects_pattern(seed):
    errors = hunt("A", seed, hidden=[4, 4, 4])
    assert [error > 1e-2 for error in errors.values()] == [True] * 4 + [False] * 4
    assert max(list(errors.values())[4:]) < 1e-4


def test_a_heavy_penalty_hides_the_bug_in_weights_but_not_in_biases(seed):
    off, heavy = hunt("A", seed), hunt("A", seed, 100)
    for layer in "linear1", "linear2":
        assert heavy[f"{layer}.W"] < off[f"{layer}.W"] / 20
        assert heavy[f"{layer}.b"] > 0.05
