"""The lesson's exercises."""

from collections.abc import Callable
from functools import partial

import numpy as np

from course_lib import data, finish, ui
from course_lib.checks import Array
from course_lib.lessons.batchnorm import experiments
from course_lib.nn.kernel import Kernel, Output
from course_lib.ui import Mistake, Verdict
from course_lib.ui.behaviour import Case

EPS = 1e-5


def normalise(x: Array, gamma: Array, beta: Array) -> Array:
    x_hat = (x - x.mean(axis=0)) / np.sqrt(x.var(axis=0) + 1e-5)
    return gamma * x_hat + beta


def forward_cases(rng: np.random.Generator) -> list[Case]:
    pair = {"gamma": np.array([2.0, 3.0]), "beta": np.array([1.0, -1.0])}
    return [
        {"x": np.array([[1.0], [5.0]]), "gamma": np.ones(1), "beta": np.zeros(1)},
        {"x": np.array([[1.0, 10.0], [2.0, 40.0], [6.0, 20.0]]), **pair},
        {"x": np.array([[4.0, 0.001], [4.0, 0.005], [4.0, 0.002]]), **pair},  # EPS matters here
        {"x": rng.normal(2, 3, (6, 4)), "gamma": rng.normal(size=4), "beta": rng.normal(size=4)},
    ]


def divided_by(divisor: Callable[[Array], Array]) -> Callable[..., Array]:
    return lambda x, gamma, beta: gamma * (x - x.mean(axis=0)) / divisor(x) + beta


def along(axis: int | None, x: Array, gamma: Array, beta: Array) -> Array:
    centred = x - x.mean(axis, keepdims=True)
    return gamma * centred / np.sqrt(x.var(axis, keepdims=True) + EPS) + beta


forward = ui.CodeExercise(
    reference=normalise,
    observer=ui.returns("y"),
    cases=forward_cases,
    mistakes=[
        Mistake(
            "statistics of the wrong axis",
            "Each unit is a column, and needs its own mean and variance over the rows: `axis=0`.",
            partial(along, 1),
            partial(along, None),
        ),
        Mistake(
            "divided by the variance",
            "Divide by the spread, which is the square root of the variance.",
            divided_by(lambda x: x.var(axis=0) + EPS),
            divided_by(lambda x: x.var(axis=0)),
        ),
        Mistake(
            "epsilon is missing",
            "A unit that is constant over the batch gives 0 / 0. Add 1e-5 to the variance.",
            divided_by(lambda x: x.std(axis=0)),
        ),
        Mistake(
            "epsilon is outside the root",
            "Nearly: that avoids 0 / 0, but differs where the spread is tiny. Add 1e-5 to the "
            "variance, and then take the root.",
            divided_by(lambda x: x.std(axis=0) + EPS),
        ),
        Mistake(
            "epsilon is ten times too large",
            "Ten to the power -5 is written `1e-5`. `10e-5` is ten times that.",
            divided_by(lambda x: np.sqrt(x.var(axis=0) + 10 * EPS)),
        ),
        Mistake(
            "the variance divides by N - 1",
            "That would estimate the variance of all the data. Here we want this very batch to "
            "come out with spread 1, so divide by N, as `np.var` does by default.",
            divided_by(lambda x: np.sqrt(x.var(axis=0, ddof=1) + EPS)),
        ),
        Mistake(
            "gamma and beta are misapplied",
            "The standardising is right. Now multiply by gamma, and add beta last.",
            lambda x, gamma, beta: normalise(x, gamma**0, 0 * beta),
            lambda x, gamma, beta: normalise(x, gamma, gamma * beta),
        ),
    ],
    hints=[
        "`x.mean(axis=0)` has one entry for each unit, and so has `x.var(axis=0)`.",
        "An array of shape (units,) broadcasts over the rows of x, so you need no loop.",
    ],
    lesson="Each column leaves with mean beta and spread |gamma|, whatever it came in with.",
)


def my_batchnorm(x: Array, gamma: Array, beta: Array) -> Output:
    s = np.sqrt(x.var(axis=0) + 1e-5)
    x_hat = (x - x.mean(axis=0)) / s

    def backward(dy: Array) -> tuple[Array, Array, Array]:
        g = dy * gamma
        dx = (g - g.mean(axis=0) - x_hat * (g * x_hat).mean(axis=0)) / s
        return dx, (dy * x_hat).sum(axis=0), dy.sum(axis=0)

    return gamma * x_hat + beta, backward


def faulty(*faults: str) -> Kernel:
    """The kernel with these slips in its backward function."""

    def kernel(x: Array, gamma: Array, beta: Array) -> Output:
        s = np.sqrt(x.var(axis=0) + EPS)
        x_hat = (x - x.mean(axis=0)) / s

        def backward(dy: Array) -> tuple[Array, Array, Array]:
            g = dy if "no gamma" in faults else dy * gamma
            pool = np.sum if "sums in dx" in faults else np.mean
            axis = None if "no axis" in faults else 0
            shift = 0 if "fixed mean" in faults else pool(g, axis=axis)
            stretch = 0 if "fixed spread" in faults else x_hat * pool(g * x_hat, axis=axis)
            dx = (g - shift - stretch) / (1 if "no s" in faults else s)
            total = np.mean if "means for parameters" in faults else np.sum
            scaled = x if "raw x" in faults else x_hat
            dgamma, dbeta = total(dy * scaled, axis=0), total(dy, axis=0)
            return (dx, dbeta, dgamma) if "swapped" in faults else (dx, dgamma, dbeta)

        return gamma * x_hat + beta, backward

    return kernel


def backward_cases(rng: np.random.Generator) -> list[Case]:
    small = {"x": np.array([[0.0], [1.0], [5.0]]), "gamma": np.array([2.0]), "beta": np.ones(1)}
    return [
        {**small, "dy": np.array([[1.0], [0.0], [0.0]])},
        {**forward_cases(rng)[-1], "dy": rng.normal(size=(6, 4))},
    ]


backward = ui.CodeExercise(
    reference=my_batchnorm,
    observer=ui.forward_and_backward("dx", "dgamma", "dbeta"),
    cases=backward_cases,
    mistakes=[
        Mistake(
            "the statistics are treated as constants",
            "You have the direct route only. Each x also moves the mean and the spread, and "
            "through them every other row's output.",
            faulty("fixed mean", "fixed spread"),
        ),
        Mistake(
            "the route through the spread is missing",
            "The third term is x_hat times the column mean of g * x_hat. Subtract it too.",
            faulty("fixed spread"),
        ),
        Mistake(
            "the route through the mean is missing",
            "Subtract the column mean of g too. Each column of dx should sum to zero.",
            faulty("fixed mean"),
        ),
        Mistake(
            "gamma is missing from dx",
            "The gradient passes through gamma first: g = dy * gamma. A check with gamma = 1 "
            "would never notice.",
            faulty("no gamma"),
        ),
        Mistake("dx is not divided by s", "All three routes share a factor 1 / s.", faulty("no s")),
        Mistake(
            "1/N is missing from dx",
            "One row has a share of only 1/N in the statistics, so those two sums are means.",
            faulty("sums in dx"),
        ),
        Mistake(
            "the means in dx mix the columns",
            "Each unit has statistics of its own, so take both means over `axis=0`.",
            faulty("no axis"),
        ),
        Mistake(
            "dgamma and dbeta are swapped",
            "Return the gradients in the order of the arguments: dx, dgamma, dbeta.",
            faulty("swapped"),
        ),
        Mistake(
            "dgamma and dbeta are averaged",
            "Sum over the rows. The loss's own 1/N is already inside dy.",
            faulty("means for parameters"),
        ),
        Mistake(
            "dgamma uses x",
            "Gamma multiplies x_hat, so its gradient is the column sum of dy * x_hat.",
            faulty("raw x"),
        ),
    ],
    hints=[
        "Start with dbeta and dgamma: each is one sum over `axis=0`.",
        "Multiply each of the three terms by g_i and sum over i. The first leaves only g_j. The "
        "second gives the mean of g. In the third, x_hat_j comes out of the sum.",
        "dx = (g - mean(g) - x_hat * mean(g * x_hat)) / s, with both means over `axis=0`.",
    ],
    lesson="The backward pass removes the part of the gradient that would only shift a column, "
    "and the part that would only stretch it. The forward pass would undo both.",
)


def centre(x: Array, running: Array, decay: float, training: bool) -> tuple[Array, Array]:
    if not training:
        return x - running, running
    mean = x.mean(axis=0)
    return x - mean, decay * running + (1 - decay) * mean


def faulty_centre(*faults: str) -> Callable[..., tuple[Array, Array]]:
    def layer(x: Array, running: Array, decay: float, training: bool) -> tuple[Array, Array]:
        mean, kept = x.mean(axis=0), 1 - decay if "swapped" in faults else decay
        updated = kept * running + (1 - kept) * mean
        if training or "always learns" in faults:
            running = updated
        uses_batch = "always batch" in faults or (training and "never batch" not in faults)
        y = x - (mean if uses_batch else running)
        return y, updated if "returns the update" in faults else running

    return layer


modes_bug = ui.CodeExercise(
    reference=centre,
    planted=faulty_centre("swapped", "always learns"),
    observer=ui.returns("y", "running"),
    cases=lambda rng: [
        {"x": x, "running": np.ones(x.shape[1]), "decay": decay, "training": training}
        for x, decay in [(np.array([[10.0], [12.0]]), 0.9), (rng.normal(size=(5, 3)), 0.7)]
        for training in (True, False)
    ],
    mistakes=[
        Mistake(
            "evaluation changes the running mean",
            "One bug is gone. But a prediction still leaves its mark on the running mean, so "
            "the next prediction depends on it. Update only in training.",
            faulty_centre("always learns"),
            faulty_centre("returns the update"),
        ),
        Mistake(
            "decay is the wrong way round",
            "One bug is gone. Now look at the update: `decay` is the share of the old value to "
            "keep, and this keeps only a tenth.",
            faulty_centre("swapped"),
        ),
        Mistake(
            "one mean serves both modes",
            "Subtract the batch's mean in training, and the running mean in evaluation.",
            faulty_centre("always batch"),
            faulty_centre("never batch"),
        ),
    ],
    hints=[
        "With decay 0.9, a running mean of 1 and a batch mean of 11, what should come out?",
        "Which of the two returned values should an evaluation leave as it was?",
    ],
    lesson="The running mean keeps a share `decay` of itself, and only training may change it. "
    "Neither bug touches the training loss, which is why such bugs last.",
)

LARGE_GAIN, TARGET_ACCURACY = 10, 0.76


def judge_rescue(answer: dict[str, float], seed: int) -> Verdict:
    dataset = experiments.for_labs(data.fashion_mnist(14))
    lr, momentum = answer["lr"], answer["momentum"]
    run = finish(experiments.race_run(dataset, True, lr, LARGE_GAIN, momentum, seed=seed))
    if run.status == "diverged":
        return Verdict("wrong", "Lower the learning rate or the momentum.", mistake="it diverged")
    reached = f"Validation accuracy ends at {run.val_accuracy:.1%}."
    if run.val_accuracy >= TARGET_ACCURACY:
        return Verdict("passed", f"{reached} {rescue.lesson}")
    if lr / (1 - momentum) < 1:
        advice = "These weights are large, so it takes larger steps to turn them."
        return Verdict("wrong", f"{reached} {advice}", mistake="the steps are too small")
    advice = "Gamma, beta and the last layer are not protected. Lower the rate or the momentum."
    return Verdict("wrong", f"{reached} {advice}", mistake="the steps are too large")


rescue = ui.TargetExercise(
    reference={"lr": 0.1, "momentum": 0.9},
    judge=judge_rescue,
    hints=[
        "Compare the update ratio at a gain of 10 with the ratio at a gain of 1.",
        "Lengthen the steps about tenfold, with the rate or with momentum.",
    ],
    lesson="Under batch norm, large weights act like a low learning rate, so longer steps make "
    "up for them. A higher rate and more momentum both lengthen the steps.",
)
