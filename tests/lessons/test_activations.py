"""Answers as learners write them, sharing no code with the references or the known mistakes."""

import numpy as np
import pytest

from course_lib import nn, ui
from course_lib.lessons.activations import exercises, experiments, labs, recipes
from scripts.build_notebooks import SOURCES, read_source
from tests.lessons.cells import run


def masked_relu(x):
    return np.where(x >= 0, x, 0), lambda dy: np.where(x >= 0, dy, 0)


def relu_both_ways(x):
    return x.clip(0), lambda dy: dy.clip(0)


def relu_slope_only(x):
    return x.clip(0), lambda dy: np.heaviside(x, 0)


def leaky_by_maximum(x):
    return np.maximum(x, x / 100), lambda dy: np.where(x > 0, dy, dy / 100)


def leaky_forward_only(x):
    return np.maximum(x, x / 100), lambda dy: np.where(x > 0, dy, 0)


def leaky_output_on_the_left(x):
    return np.maximum(x, x / 100), lambda dy: np.where(x < 0, x / 100, dy)


def silu_by_chaining(x):
    s, backward = nn.sigmoid(x)
    return x * s, lambda dy: dy * s + backward(dy * x)


def silu_with_a_constant_gate(x):
    return x / (1 + np.exp(-x)), lambda dy: dy / (1 + np.exp(-x))


def relu_in_float32(x):
    return np.float32(np.fmax(x, 0)), lambda dy: np.float32(dy * np.heaviside(x, 0.5))


def relu_by_loops(x):
    y = [value if value > 0 else 0 for value in x.flat]
    return np.reshape(y, x.shape), lambda dy: (dy * np.sign(y).reshape(x.shape)).tolist()


def relu_with_a_global(x):
    relu_with_a_global.on = x > 0
    return x * (x > 0), lambda dy: dy * relu_with_a_global.on


def silu_in_float32(x):
    x = x.astype(np.float32)
    s = 1 / (1 + np.exp(-x))
    return x * s, lambda dy: dy * (x * s + s * (1 - x * s))


def silu_of_a_pair(x):
    s = nn.sigmoid(x)
    y = x * s
    return y, lambda dy: dy * (s + y * (1 - s))


def silu_chained_with(second_term):
    def silu(x):
        s, backward = nn.sigmoid(x)
        return x * s, lambda dy: dy * (s + x * second_term(backward, x, dy))

    return silu


def silu_gated(gate=lambda x: 1 / (1 + np.exp(-x)), slope=lambda x, s: s + x * s * (1 - s)):
    return lambda x: (x * gate(x), lambda dy: dy * slope(x, gate(x)))


@pytest.mark.parametrize(
    "exercise, answer, outcome",
    [
        (exercises.write_relu, nn.relu, "passed"),
        (exercises.write_relu, relu_in_float32, "passed"),
        (exercises.write_relu, relu_by_loops, "passed"),
        (exercises.write_relu, relu_with_a_global, "backward remembers only the latest call"),
        (exercises.write_relu, lambda x: (x.clip(0, 6), lambda dy: dy * (x > 0)), "wrong"),
        (
            exercises.write_relu,
            lambda x: (x.clip(0), lambda dy: x.clip(0) / x * dy),
            "no slope at zero",
        ),
        (exercises.leaky_bug, nn.leaky_relu, "passed"),
        (
            exercises.leaky_bug,
            lambda x: (np.fmax(x, x / 100), lambda dy: np.fmax(dy, dy / 100)),
            "the slope depends on dy",
        ),
        (exercises.write_silu, silu_in_float32, "passed"),
        (exercises.write_silu, silu_of_a_pair, "a pair is used as an array"),
        (
            exercises.write_silu,
            silu_chained_with(lambda back, x, dy: back(np.ones_like(x))),
            "passed",
        ),
        (
            exercises.write_silu,
            silu_chained_with(lambda back, x, dy: back(dy)),
            "dy is counted twice",
        ),
        (
            exercises.write_silu,
            silu_chained_with(lambda back, x, dy: back(x)),
            "a factor of x too many",
        ),
        (exercises.write_silu, silu_gated(), "passed"),
        (exercises.write_silu, nn.sigmoid, "the output is the sigmoid alone"),
        (
            exercises.write_silu,
            silu_gated(lambda x: 1 / (1 + np.exp(x))),
            "the sigmoid is mirrored",
        ),
        (
            exercises.write_silu,
            silu_gated(slope=lambda x, s: 2 * s - s**2),
            "a factor of x is missing",
        ),
        (
            exercises.write_silu,
            silu_gated(slope=lambda x, s: 1 + x * (s - s**2)),
            "the first term is wrong",
        ),
        (exercises.write_silu, lambda x: (silu_gated()(x)[0], lambda dy: x), "dy is left out"),
        (exercises.write_relu, masked_relu, "passed"),
        (exercises.write_relu, relu_both_ways, "the gate looks at dy"),
        (exercises.write_relu, relu_slope_only, "dy is left out"),
        (exercises.leaky_bug, leaky_by_maximum, "passed"),
        (exercises.leaky_bug, leaky_forward_only, "no leak on the way back"),
        (exercises.leaky_bug, leaky_output_on_the_left, "the output is used as the slope"),
        (exercises.write_silu, silu_by_chaining, "passed"),
        (exercises.write_silu, silu_with_a_constant_gate, "half of the product rule"),
        (exercises.one_for_all, {"lr": 0.1, "momentum": 0.9}, "passed"),
        (exercises.one_for_all, {"lr": 0.01, "momentum": 0.9}, "too slow"),
        (exercises.one_for_all, {"lr": 0.001, "momentum": 0}, "too slow"),
        (exercises.one_for_all, {"lr": 0.2, "momentum": 0.9}, "too fast"),
        (exercises.one_for_all, {"lr": 10, "momentum": 0.9}, "too fast"),
    ],
)
def test_answers(exercise, answer, outcome):
    verdict = exercise.check(answer)
    assert (verdict.mistake or verdict.status) == outcome, verdict


def test_a_pair_in_the_wrong_order_is_told_so():
    verdict = exercises.write_relu.check(lambda x: masked_relu(x)[::-1])
    assert "The order is `y, backward`" in verdict.message


def cell_with(words):
    (source,) = (source for source in SOURCES if source.stem == "01_activations")
    (cell,) = (cell for cell in read_source(source).cells if words in cell.source)
    return cell.source


def test_the_slope_lab_fits_a_learners_function():
    namespace = {"np": np, "nn": nn, "ui": ui, "labs": labs}
    run(cell_with("def slope_lab"), namespace)
    sine, cube = (
        lambda x: (np.sin(x), lambda dy: dy * np.cos(x)),
        lambda x: (x**3, lambda dy: dy * 3 * x**2),
    )
    lab = namespace["slope_lab"]({"sine": sine, "cube": cube, "ReLU": nn.relu})
    for name in lab.controls["kernel"].texts:
        lab.set(kernel=name)
        for ax, values in zip(lab._canvas.figure.axes, lab.result[:2], strict=True):
            low, high = ax.get_ylim()
            assert low < values.min() and values.max() < high < values.max() * 1.2 + 1


def test_running_the_square_cell_again_leaves_the_pictures_and_labels(fashion14):
    namespace = {"base": recipes.base(fashion14)}
    run(cell_with("ax.semilogy(numbers").splitlines()[0], namespace)
    before = dict(namespace)
    run(cell_with("def square"), namespace)
    assert all(namespace[name] is value for name, value in before.items())


def test_the_race_says_when_its_figures_were_measured(fashion14):
    lab = labs.race_lab(fashion14)
    lab.advance(steps=38)
    assert lab.caption.startswith("Step 39 of 400 (last measured at step 1).")
    lab.advance(steps=1)
    assert lab.caption.startswith("Step 40 of 400. ")


def test_the_race_follows_its_recipe_and_measures_its_last_step(fashion14):
    lab = labs.race_lab(recipes.race(fashion14).but(hidden=[10, 7], steps=50))
    lab.advance()
    assert lab.caption.startswith("Step 50 of 50. ") and lab.result["tanh"].steps == [1, 40, 50]
    assert lab._canvas.figure.axes[2].get_title() == "Dead units, of 17"


def test_the_figure_of_signs_needs_only_one_hidden_layer(fashion14):
    base = recipes.base(fashion14)
    assert experiments.weight_gradient(base.but(hidden=[7]), nn.tanh, 1).shape == (7, 10)
    with pytest.raises(ui.needs.UnsuitableRecipe, match="hidden layers"):
        experiments.weight_gradient(base.but(hidden=[]), nn.tanh, 1)


def test_a_learners_kernel_runs_in_the_race(fashion14):
    lab = labs.race_lab(fashion14, lr=0.03, mine=masked_relu)
    lab.advance(steps=80)
    assert "yours: " in lab.caption
    assert lab.result["yours"].run.losses == pytest.approx(lab.result["ReLU"].run.losses, rel=0.01)


def test_divergence_is_explained_and_a_lower_rate_recovers(fashion14):
    lab = labs.race_lab(fashion14, lr=10)
    lab.advance(steps=40)
    assert "ReLU: diverged at step" in lab.caption and "lower the rate" in lab.caption
    lab.set(lr=0.03)
    lab.advance(steps=120)
    assert lab.result["ReLU"].score[-1] > 0.65
