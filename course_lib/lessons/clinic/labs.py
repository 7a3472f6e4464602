"""The lesson's labs."""

from collections.abc import Iterator

from matplotlib.figure import Figure

from course_lib import Run, ui
from course_lib.lessons.clinic.cases import Case
from course_lib.lessons.clinic.charts import Chart, loss_panel
from course_lib.lessons.clinic.evidence import Evidence
from course_lib.lessons.clinic.faults import Treatment
from course_lib.ui import plots, theme
from course_lib.ui.labs.canvas import Update


def evidence_lab(case: Case, first: str = Chart.LOSS_CURVES.words) -> ui.Lab:
    """Order one piece of evidence at a time."""
    evidence = Evidence(case.secret.sick)

    def picture(figure: Figure, chart: Chart) -> Update:
        caption = chart.draw(figure, evidence)
        return lambda _: caption

    return ui.Lab(
        f"Case {case.number}: the evidence",
        {"chart": ui.Choice("evidence", {chart.words: chart for chart in Chart}, first)},
        lambda: None,
        picture,
        alt=f"The chosen evidence about case {case.number}, starting with its {first}.",
    )


def treatment_lab(case: Case) -> ui.Lab:
    """Retrain the case from the start, with a treatment or another rate."""
    before = case.run

    def compute(treatment: Treatment, rate_times: float) -> Iterator[tuple[Treatment, float, Run]]:
        updates = case.treated([treatment], rate_times).train_steps()
        return ((treatment, rate_times, run) for run in updates)

    def picture(figure: Figure) -> Update:
        left, right = figure.subplots(1, 2)
        loss_panel(left, before, window=5, color=theme.GREY, lw=2.5, alpha=0.6)
        right.set(xlim=left.get_xlim(), xlabel="step")
        plots.share_axis(right, top=1.12, title="Validation accuracy")
        right.axhline(case.target, color=theme.GREEN, ls="--", lw=1.2, label="target")
        plots.Curve(right, theme.GREY, lw=4, label="untreated").set_history(before, "val_score")
        loss = plots.Curve(left, theme.BLUE, slot=1, lw=1.2)
        accuracy = plots.Curve(right, theme.BLUE, label="treated")
        label = right.text(0.03, 0.96, "", transform=right.transAxes, va="top", color=theme.BLUE)
        plots.legend_below(figure)

        def update(result: tuple[Treatment, float, Run]) -> str:
            treatment, rate_times, run = result
            label.set_text(f"{treatment.words}, rate × {rate_times:g}")
            loss.set_losses(run, window=5)
            accuracy.set_history(run, "val_score")
            if run.status == "running":
                return plots.progress(run)
            return f"{case.ending(run)} {case.outcome([treatment], rate_times, run).message}"

        return update

    return ui.Lab(
        f"Case {case.number}: the treatment",
        {
            "treatment": ui.Choice("treatment", {each.words: each for each in Treatment}),
            "rate_times": ui.LogSlider("rate times", 0.001, 1000, 1),
        },
        compute,
        picture,
        alt="The loss and validation accuracy of the treated run, over those of the untreated one.",
    )
