"""The lesson's exercises."""

import numpy as np

from course_lib import Run, finish, nn, ui
from course_lib.checks import Array
from course_lib.lessons.batchnorm import experiments, mistakes, recipes, signs
from course_lib.nn.kernel import Output
from course_lib.ui import Move
from course_lib.ui.exercises.behaviour import Inputs


def normalise(x: Array, gamma: Array, beta: Array) -> Array:
    x_hat = (x - x.mean(axis=0)) / np.sqrt(x.var(axis=0) + 1e-5)
    return gamma * x_hat + beta


def forward_cases(rng: np.random.Generator) -> list[Inputs]:
    pair = {"gamma": np.array([2.0, 3.0]), "beta": np.array([1.0, -1.0])}
    return [
        {"x": np.array([[1.0], [5.0]]), "gamma": np.ones(1), "beta": np.zeros(1)},
        {"x": np.array([[1.0, 10.0], [2.0, 40.0], [6.0, 20.0]]), **pair},
        {"x": np.array([[4.0, 0.001], [4.0, 0.005], [4.0, 0.002]]), **pair},  # epsilon matters
        {"x": rng.normal(2, 3, (6, 4)), "gamma": rng.normal(size=4), "beta": rng.normal(size=4)},
    ]


forward = ui.CodeExercise(
    reference=normalise,
    observer=ui.returns("y"),
    cases=forward_cases,
    mistakes=mistakes.FORWARD,
    signs=signs.forward,
    on_shapes=signs.AXES,
    hints=[
        "`x.mean(axis=0)` has one entry for each unit, and so has `x.var(axis=0)`.",
        "An array of shape (units,) broadcasts over the rows of x, so you need no loop.",
    ],
    lesson="Each column leaves with mean beta and spread |gamma|, whatever it came in with.",
)


def my_batchnorm(x: Array, gamma: Array, beta: Array) -> Output:
    x_hat, s = experiments.standardise(x)

    def backward(dy: Array) -> tuple[Array, Array, Array]:
        g = dy * gamma
        dx = (g - g.mean(axis=0) - x_hat * (g * x_hat).mean(axis=0)) / s
        return dx, (dy * x_hat).sum(axis=0), dy.sum(axis=0)

    return gamma * x_hat + beta, backward


def backward_cases(rng: np.random.Generator) -> list[Inputs]:
    small = {"x": np.array([[0.0], [1.0], [5.0]]), "gamma": np.array([2.0]), "beta": np.ones(1)}
    return [
        {**small, "dy": np.array([[1.0], [0.0], [0.0]])},
        {**forward_cases(rng)[-1], "dy": rng.normal(size=(6, 4))},
    ]


backward = ui.CodeExercise(
    reference=my_batchnorm,
    off_limits=[nn.batchnorm],
    observer=ui.forward_and_backward("dx", "dgamma", "dbeta"),
    cases=backward_cases,
    mistakes=mistakes.BACKWARD,
    signs=signs.backward,
    on_shapes=signs.AXES,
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
    if training:
        mean = x.mean(axis=0)
        return x - mean, decay * running + (1 - decay) * mean
    return x - running, running


def planted_centre(x: Array, running: Array, decay: float, training: bool) -> tuple[Array, Array]:
    mean = x.mean(axis=0)
    running = (1 - decay) * running + decay * mean
    if training:
        return x - mean, running
    return x - running, running


modes_bug = ui.CodeExercise(
    reference=centre,
    planted=planted_centre,
    observer=ui.returns("y", "running"),
    cases=lambda rng: [
        {"x": x, "running": running, "decay": decay, "training": training}
        for x, running, decay in [
            (np.array([[10.0], [12.0]]), np.ones(1), 0.9),
            (rng.normal(size=(5, 3)), rng.normal(size=3), 0.7),
        ]
        for training in (True, False)
    ],
    mistakes=mistakes.MODES,
    signs=signs.modes,
    on_shapes=signs.AXES,
    hints=[
        "With decay 0.9, a running mean of 1 and a batch mean of 11, what should come out?",
        "Which of the two returned values should an evaluation leave as it was?",
    ],
    lesson="The running mean keeps a share `decay` of itself, and only training may change it. "
    "Neither bug touches the training loss, which is why such bugs last.",
)

LARGE_GAIN, TARGET_ACCURACY = 10, 0.76
UNPROTECTED = "Batch norm does not protect gamma, beta or the last layer."


def rescue_trial(**settings: float) -> Run:
    recipe = recipes.race().but(**settings)
    return finish(experiments.race_run(recipe.but(eval_every=recipe.steps), LARGE_GAIN))


def rescue_advice(attempt: ui.Attempt) -> ui.Advice:
    run = attempt.result
    if (memory := round(1 / (1 - attempt["momentum"]))) > run.step / 3:
        why = f"This momentum remembers about {memory:,} steps, in a run of {run.step}."
        return "too much momentum", why, Move("lower", "momentum")
    if max(run.losses) > 1.2 * run.losses[0]:
        why = "On the way the loss rose above its first value."
    elif attempt.again(lr=attempt["lr"] / 3).train_loss < run.train_loss - 0.01:
        why = "A third of the rate ends at a lower training loss."
    else:
        why = "A lower rate does no better: large weights need long steps to turn them."
        return "the steps are too small", why, Move("raise", "lr")
    return "the steps are too large", f"{why} {UNPROTECTED}", Move("lower", "lr")


rescue = ui.TuningExercise(
    reference={"lr": 0.1, "momentum": 0.9},
    trial=rescue_trial,
    target=lambda run: run.val_accuracy >= TARGET_ACCURACY,
    reached=lambda run: f"Validation accuracy ends at {run.val_accuracy:.1%}.",
    advice=rescue_advice,
    failure=lambda run: (
        ("it diverged", UNPROTECTED, Move("lower", "lr")) if run.status == "diverged" else None
    ),
    hints=[
        "Compare the update ratio at a gain of 10 with the ratio at a gain of 1.",
        "Lengthen the steps about tenfold, with the rate or with momentum.",
    ],
    lesson="Under batch norm, large weights act like a low learning rate, so longer steps make "
    "up for them. A higher rate and more momentum both lengthen the steps.",
)
