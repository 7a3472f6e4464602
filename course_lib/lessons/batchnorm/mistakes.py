"""Known ways to go wrong in the lesson's exercises."""

from collections.abc import Callable
from typing import Any

import numpy as np

from course_lib.checks import Array
from course_lib.lessons.batchnorm.experiments import standardise
from course_lib.nn.kernel import Kernel, Output
from course_lib.ui import Mistake

EPS = 1e-5


def divided_by(divisor: Callable[[Array], Array]) -> Callable[..., Array]:
    return lambda x, gamma, beta: gamma * (x - x.mean(axis=0)) / divisor(x) + beta


def with_epsilon(epsilon: float) -> Callable[..., Array]:
    return divided_by(lambda x: np.sqrt(x.var(axis=0) + epsilon))


def along(axis: int | None, keepdims: bool = True, epsilon: float = EPS) -> Callable[..., Array]:
    def layer(x: Array, gamma: Array, beta: Array) -> Array:
        centred = x - x.mean(axis, keepdims=keepdims)
        return gamma * centred / np.sqrt(x.var(axis, keepdims=keepdims) + epsilon) + beta

    return layer


def finished_by(last_step: Callable[..., Array]) -> Callable[..., Array]:
    return lambda x, gamma, beta: last_step(standardise(x)[0], gamma, beta)


FORWARD = [
    Mistake(
        "statistics of the wrong axis",
        "Each unit is a column, and needs its own mean and variance over the rows: `axis=0`.",
        along(1),
        along(1, keepdims=False),
        along(None),
        along(None, epsilon=0),
        divided_by(lambda x: np.sqrt(x.var() + EPS)),
    ),
    Mistake(
        "divided by the variance",
        "Divide by the spread, which is the square root of the variance plus epsilon.",
        divided_by(lambda x: x.var(axis=0) + EPS),
        divided_by(lambda x: x.var(axis=0)),
    ),
    Mistake(
        "divided by the root of the spread",
        "That happens when the root is taken of `np.std`, which is a root already. The variance "
        "is `np.var`.",
        divided_by(lambda x: np.sqrt(x.std(axis=0) + EPS)),
    ),
    Mistake(
        "epsilon is missing",
        "A unit that is constant over the batch gives 0 / 0. Add 1e-5 to the variance.",
        with_epsilon(0),
    ),
    Mistake(
        "epsilon has too little effect",
        "It avoids 0 / 0, but differs where the spread is tiny, as happens when epsilon is too "
        "small or outside the root. Add 1e-5 to the variance, and then take the root.",
        divided_by(lambda x: x.std(axis=0) + EPS),
        *map(with_epsilon, (1e-6, 1e-7, 1e-8, 1e-12)),
    ),
    Mistake(
        "epsilon is too large",
        "Ten to the power -5 is written `1e-5`. `10e-5` is ten times that.",
        *map(with_epsilon, (10e-5, 1e-3, 1e5, np.exp(-5))),
    ),
    Mistake(
        "the variance does not divide by N",
        "We want this very batch to come out with spread 1, so take the mean of the squared "
        "differences, as `np.var` does by default: not their sum, and not over N - 1.",
        divided_by(lambda x: np.sqrt(x.var(axis=0, ddof=1) + EPS)),
        divided_by(lambda x: np.sqrt(x.var(axis=0) * len(x) + EPS)),
    ),
    Mistake(
        "the variance is not measured from the mean",
        "Subtract the column's mean before you square.",
        divided_by(lambda x: np.sqrt(np.mean(x**2, axis=0) + EPS)),
    ),
    Mistake(
        "the columns are not centred",
        "Subtract the mean first and divide afterwards: `(x - m) / s`, with the brackets.",
        lambda x, gamma, beta: gamma * x / standardise(x)[1] + beta,
        lambda x, gamma, beta: gamma * (x - x.mean(axis=0) / standardise(x)[1]) + beta,
    ),
    Mistake(
        "the columns are not divided by their spread",
        "Gamma and beta act on x_hat, which is `(x - m) / s`.",
        divided_by(lambda x: np.ones(1)),
        lambda x, gamma, beta: gamma * x + beta,
    ),
    Mistake(
        "gamma and beta are misapplied",
        "The standardising is right. Now multiply by gamma, and add beta last.",
        finished_by(lambda x_hat, gamma, beta: x_hat),
        finished_by(lambda x_hat, gamma, beta: gamma * x_hat),
        finished_by(lambda x_hat, gamma, beta: x_hat + beta),
        finished_by(lambda x_hat, gamma, beta: gamma * (x_hat + beta)),
        finished_by(lambda x_hat, gamma, beta: beta * x_hat + gamma),
    ),
]


def faulty(*faults: str) -> Kernel:
    """The kernel with these slips in its backward function."""

    def pool(values: Array) -> Any:
        if "own row" in faults:
            return values / len(values)
        total = np.sum if "sums in dx" in faults else np.mean
        axis = 1 if "axis 1" in faults else None if "no axis" in faults else 0
        return total(values, axis=axis, keepdims=True)

    def collect(values: Array) -> Any:
        total = np.mean if "means for parameters" in faults else np.sum
        axis = None if "one total" in faults else 0
        return values if "no total" in faults else total(values, axis=axis)

    def kernel(x: Array, gamma: Array, beta: Array) -> Output:
        x_hat, s = standardise(x)

        def backward(dy: Array) -> tuple[Array, Array, Array]:
            g = dy if "no gamma" in faults else dy * gamma
            shift = 0 * g if "fixed mean" in faults else pool(g)
            outer = 0 if "fixed spread" in faults else 1 if "one x_hat" in faults else x_hat
            stretch = outer * pool(g * x_hat) * (-1 if "plus" in faults else 1)
            dx = (g - shift - stretch) / (1 if "no s" in faults else s)
            dx = dx / len(x) if "all over N" in faults else dx
            source = g if "g for parameters" in faults else dy
            dgamma, dbeta = collect(source * (x if "raw x" in faults else x_hat)), collect(source)
            pair = (dbeta, dgamma) if "swapped" in faults else (dgamma, dbeta)
            return (*pair, dx) if "dx last" in faults else (dx, *pair)

        return gamma * x_hat + beta, backward

    return kernel


BACKWARD = [
    Mistake(
        "the statistics are treated as constants",
        "dx has the direct route only. Each x also moves the mean and the spread, and "
        "through them every other row's output.",
        faulty("fixed mean", "fixed spread"),
        faulty("fixed mean", "fixed spread", "no gamma"),
        faulty("fixed mean", "fixed spread", "no s"),
        faulty("fixed mean", "fixed spread", "means for parameters"),
    ),
    Mistake(
        "the route through the spread is missing",
        "The third term is x_hat times the column mean of g * x_hat. Subtract it too.",
        faulty("fixed spread"),
    ),
    Mistake(
        "the route through the spread is wrong",
        "The other two routes are right. This one has x_hat twice, once inside the column mean "
        "of g * x_hat and once outside it, and it is subtracted.",
        faulty("one x_hat"),
        faulty("plus"),
    ),
    Mistake(
        "the route through the mean is missing",
        "Subtract the column mean of g too. Each column of dx should sum to zero.",
        faulty("fixed mean"),
    ),
    Mistake(
        "each row of dx uses only its own dy",
        "That is the term i = j alone. The routes through the mean and the spread reach every "
        "row, so sum them over `axis=0`.",
        faulty("own row"),
    ),
    Mistake(
        "gamma is missing from dx",
        "The gradient passes through gamma first: g = dy * gamma. A check with gamma = 1 "
        "would never notice.",
        faulty("no gamma"),
        faulty("no gamma", "sums in dx"),
    ),
    Mistake("dx is s times too large", "All three routes share a factor 1 / s.", faulty("no s")),
    Mistake(
        "1/N is missing from dx",
        "One row has a share of only 1/N in the statistics, so those two sums are means.",
        faulty("sums in dx"),
    ),
    Mistake(
        "1/N is in the wrong place",
        "The direct route has no 1/N. Each of the other two has it once.",
        faulty("sums in dx", "all over N"),
        faulty("all over N"),
    ),
    Mistake(
        "the means in dx mix the columns",
        "Each unit has statistics of its own, so take both means over `axis=0`.",
        faulty("no axis"),
        faulty("no axis", "one total"),
        faulty("axis 1"),
    ),
    Mistake(
        "the gradients are in the wrong order",
        "Return the gradients in the order of the arguments: dx, dgamma, dbeta.",
        faulty("swapped"),
        faulty("dx last"),
        faulty("dx last", "swapped"),
    ),
    Mistake(
        "dgamma and dbeta are averaged",
        "Sum over the rows. The loss's own 1/N is already inside dy.",
        faulty("means for parameters"),
    ),
    Mistake(
        "dgamma and dbeta have the wrong shape",
        "Each unit has one gamma and one beta, so sum over the rows alone: `axis=0`.",
        faulty("one total"),
        faulty("no total"),
    ),
    Mistake(
        "dgamma and dbeta are gamma times too large",
        "They are sums of dy, not of g. Only the gradient on its way to x passes through gamma.",
        faulty("g for parameters"),
    ),
    Mistake(
        "dgamma is the sum of dy * x",
        "Gamma multiplies x_hat, so its gradient is the column sum of dy * x_hat.",
        faulty("raw x"),
    ),
]


def faulty_centre(*faults: str) -> Callable[..., tuple[Array, Array]]:
    def layer(x: Array, running: Array, decay: float, training: bool) -> tuple[Array, Array]:
        mean, kept = x.mean(axis=0), 1 - decay if "swapped" in faults else decay
        updated = kept * running + (1 - kept) * mean
        if (training and "never learns" not in faults) or "always learns" in faults:
            running = updated
        uses_batch = "always batch" in faults or (training and "never batch" not in faults)
        y = x - (mean if uses_batch else running)
        if "returns the mean" in faults and training:
            return y, mean
        if "subtracts the update" in faults and not training:
            return x - updated, running
        return y, updated if "returns the update" in faults else running

    return layer


MODES = [
    Mistake(
        "the running mean is wrong in both modes",
        "Work out by hand what should come back below, in training and then in evaluation.",
        faulty_centre("swapped", "always learns"),
        faulty_centre("swapped", "returns the update"),
    ),
    Mistake(
        "evaluation changes the running mean",
        "Training is right. But a prediction leaves its mark on the running mean, so the next "
        "prediction depends on it. Update only in training.",
        faulty_centre("always learns"),
        faulty_centre("returns the update"),
    ),
    Mistake(
        "decay is the wrong way round",
        "Evaluation is right. Now look at the update: `decay` is the share of the old value to "
        "keep, and at 0.9 this keeps only a tenth.",
        faulty_centre("swapped"),
    ),
    Mistake(
        "a prediction depends on its batch",
        "In evaluation, subtract the running mean just as it came in, and return it unchanged.",
        faulty_centre("always batch"),
        faulty_centre("always batch", "swapped"),
        faulty_centre("always batch", "always learns"),
        faulty_centre("subtracts the update"),
    ),
    Mistake(
        "training subtracts the running mean",
        "Subtract the batch's own mean in training. The running mean is only kept on the side.",
        faulty_centre("never batch"),
        faulty_centre("never batch", "swapped"),
        faulty_centre("never batch", "always learns"),
    ),
    Mistake(
        "training does not keep a moving average",
        "In training, return `decay` of the old running mean plus the rest from the batch's.",
        faulty_centre("never learns"),
        faulty_centre("returns the mean"),
    ),
]
