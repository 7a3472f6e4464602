"""The lesson's labs."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from course_lib import Run, data, ui
from course_lib.checks import Array
from course_lib.lessons.batchnorm import experiments
from course_lib.lessons.batchnorm.experiments import MODES_STEPS, NOISE_STEPS, RACE_STEPS
from course_lib.nn.kernel import Kernel
from course_lib.training import side_by_side
from course_lib.ui import plots, theme
from course_lib.ui.labs.canvas import Update

COLORS = {"plain": theme.RED, "batch norm": theme.GREEN}
HOPELESS_LOSS = 230  # a hundred times the loss of guessing


def race_caption(plain: Run, normalised: Run) -> str:
    """Where a large gain wrecks the plain network from the start, no rate on offer cures it."""
    if plain.status == "diverged" and plain.losses[0] > HOPELESS_LOSS:
        return (
            f"{plots.race_caption({'batch norm': normalised})} The plain network diverged: at "
            f"this gain its loss was {plain.losses[0]:,.0f} before any step."
        )
    return plots.race_caption(dict(zip(COLORS, (plain, normalised), strict=True)))


def race_lab(dataset: data.Dataset, kernel: Kernel | None = None) -> ui.Lab:
    """One network with and without batch norm. `kernel(x, gamma, beta)` replaces the library's."""
    dataset = experiments.for_labs(dataset)

    def compute(lr: float, gain: float, momentum: float) -> Iterator[list[Run]]:
        return side_by_side(
            experiments.race_run(dataset, batchnorm, lr, gain, momentum, kernel)
            for batchnorm in (False, True)
        )

    def picture(figure: Figure) -> Update:
        loss_ax, accuracy_ax, ratio_ax = figure.subplots(1, 3)
        for ax in figure.axes:
            ax.set(xlim=(0, RACE_STEPS), xlabel="step")
        loss_ax.set(yscale="log", ylim=(0.2, 30), title="Batch loss")
        plots.log_ticks(loss_ax, "y", [0.3, 1, 3, 10, 30])
        plots.share_axis(accuracy_ax, title="Validation accuracy")
        ratio_ax.set(yscale="log", ylim=(1e-9, 1), title="Update ratio, layer 1")
        plots.guide(ratio_ax, 1e-3)
        curves = [
            [plots.Curve(ax, color, slot, label=name) for ax in figure.axes]
            for slot, (name, color) in enumerate(COLORS.items())
        ]
        plots.legend_below(figure)

        def update(runs: list[Run]) -> str:
            for (loss, accuracy, ratio), run in zip(curves, runs, strict=True):
                history = run.history
                loss.set_losses(run, window=10)
                accuracy.set_history(run, "val_accuracy")
                # Updates that round to nothing lie along the floor.
                ratio.set(history.step, np.maximum(history.update_ratio["linear1.W"], 1.5e-9))
            return race_caption(*runs)

        return update

    return ui.Lab(
        "With and without" + (", using your kernel" if kernel else ""),
        {
            "lr": ui.rate_slider(1, 1e-3),
            "gain": ui.LogSlider("gain (1 is He)", 0.01, 10, 1),
            "momentum": ui.momentum_slider(0),
        },
        compute,
        picture,
        alt="Loss, validation accuracy and update ratio against the step. At a rate of 1 the "
        "plain network diverges at once, and the one with batch norm reaches about 80%.",
    )


def modes_lab(dataset: data.Dataset) -> ui.Lab:
    """Running statistics chasing the true ones, and what it costs when they fall behind."""
    dataset = experiments.for_labs(dataset)

    def picture(figure: Figure) -> Update:
        mean_ax, accuracy_ax = figure.subplots(1, 2)
        for ax in figure.axes:
            ax.set(xlim=(0, MODES_STEPS), xlabel="step")
        mean_ax.set(ylim=(-1, 2), title="The mean of one unit in layer 2")
        plots.share_axis(accuracy_ax, title="Validation accuracy")
        batch = plots.Curve(mean_ax, theme.SKY, lw=1)
        running = plots.Curve(mean_ax, theme.BLACK)
        fresh = plots.Curve(accuracy_ax, theme.SKY, label="batch statistics (training mode)")
        stored = plots.Curve(accuracy_ax, theme.BLACK, label="running statistics (evaluation mode)")
        plots.legend_below(figure)

        def update(modes: experiments.Modes) -> str:
            run, steps = modes.run, np.arange(len(modes.batch_means)) + 1
            measured = run.history.step[: len(modes.fresh_accuracy)]
            batch.set(steps, modes.batch_means)
            running.set(steps, modes.running_means)
            fresh.set(measured, modes.fresh_accuracy)
            stored.set_history(run, "val_accuracy", mark_divergence=True)
            if run.status == "diverged":
                return plots.progress(run)
            return (
                f"{plots.progress(run)} Accuracy {modes.fresh_accuracy[-1]:.1%} with batch "
                f"statistics, {run.val_accuracy:.1%} with running statistics. The unit's mean is "
                f"{modes.batch_means[-1]:.2f}, and its running mean {modes.running_means[-1]:.2f}."
            )

        return update

    return ui.Lab(
        "Keeping up",
        {
            "decay": ui.Slider("decay", [0, 0.5, 0.9, 0.97, 0.99, 0.997, 0.999], 0.999),
            "lr": ui.rate_slider(0.1, 1e-3, 1),
            "momentum": ui.momentum_slider(0),
        },
        lambda decay, lr, momentum: experiments.modes_run(dataset, decay, lr, momentum),
        picture,
        alt="With a decay of 0.999 a unit's running mean stays far below its batch means, and "
        "accuracy in evaluation mode stays far below accuracy in training mode.",
    )


def noise_lab(dataset: data.Dataset) -> ui.Lab:
    """What the noise in the statistics does to one picture, and to a run that overfits."""
    dataset = experiments.for_labs(dataset)
    bins = np.linspace(-3, 3, 42)

    def compute(group: int, lr: float, momentum: float) -> Iterator[tuple[Run, Array]]:
        counts, _ = np.histogram(experiments.in_random_company(1.0, group), bins)
        for run in experiments.noise_run(dataset, group, lr, momentum):
            yield run, counts / counts.max()

    def picture(figure: Figure) -> Update:
        noise_ax, loss_ax, accuracy_ax = figure.subplots(1, 3)
        noise_ax.set(xlim=(-3, 3), ylim=(0, 1.05), yticks=[], title="One value, 2,000 groups")
        noise_ax.set(xlabel="what x = 1 is normalised to", ylabel="how often")
        histogram = noise_ax.stairs(np.zeros(len(bins) - 1), bins, fill=True, color=theme.GREEN)
        curves = plots.LossAndAccuracy(loss_ax, accuracy_ax, NOISE_STEPS, top=3)
        plots.legend_below(figure)

        def update(result: tuple[Run, Array]) -> str:
            run, heights = result
            histogram.set_data(heights)
            curves.set(run)
            if run.status == "diverged":
                return plots.progress(run)
            return (
                f"{plots.progress(run)} Validation loss {run.val_loss:.2f} (at its lowest, "
                f"{min(run.history.val_loss):.2f}). {plots.accuracies(run)}"
            )

        return update

    return ui.Lab(
        "Noisy statistics",
        {
            "group": ui.Slider("rows in a group", [2, 4, 8, 16, 32, 64], 4),
            "lr": ui.rate_slider(0.03, 1e-3),
            "momentum": ui.momentum_slider(),
        },
        compute,
        picture,
        alt="In groups of four, one value is normalised to a wide range of results. Training "
        "loss falls slowly, and validation loss levels off without rising.",
    )
