"""Diagrams that several lessons show."""

from matplotlib.figure import Figure

from course_lib.ui import theme


def decision_tree() -> Figure:
    """Hung-yi Lee's order of questions."""
    figure = Figure(figsize=(theme.WIDTH, 3.3))
    ax = figure.subplots()
    ax.set(xlim=(0, 1), ylim=(0, 1))
    ax.axis("off")
    boxes = [
        (0.5, 0.93, "Is the training loss low?", theme.BLACK),
        (0.25, 0.58, "Does a simpler model reach\na lower training loss?", theme.BLACK),
        (0.75, 0.58, "Is the validation\nloss low too?", theme.BLACK),
        (0.12, 0.14, "OPTIMIZATION FAILURE\nrate, initialization,\nshortcuts", theme.RED),
        (0.38, 0.14, "Suspect MODEL BIAS\nmore features,\na more flexible model", theme.PINK),
        (0.64, 0.14, "OVERFITTING\nmore data, augmentation,\na constrained model", theme.ORANGE),
        (0.88, 0.14, "DONE\nmeasure on the\ntest split, once", theme.GREEN),
    ]
    for x, y, text, color in boxes:
        frame = {"boxstyle": "round,pad=0.5", "fc": "white", "ec": color, "lw": 1.8}
        ax.text(x, y, text, ha="center", va="center", bbox=frame)
    for child, answer in enumerate(["no", "yes", "yes", "no", "no", "yes"], start=1):
        (x0, y0, *_), (x1, y1, *_) = boxes[(child - 1) // 2], boxes[child]
        ax.plot([x0, x1], [y0, y1], color=theme.GREY, lw=1.2)
        label = {"facecolor": "white", "edgecolor": "none", "pad": 2}
        ax.text((x0 + x1) / 2, (y0 + y1) / 2 + 0.015, answer, ha="center", va="center", bbox=label)
    return figure
