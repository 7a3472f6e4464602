"""Diagrams that several lessons show."""

from matplotlib.figure import Figure

from course_lib.ui import theme


def decision_tree() -> Figure:
    """Hung-yi Lee's order of questions, with a test for telling overfitting from mismatch."""
    questions = {
        "fits": (0.43, 0.95, "Is the training loss low?"),
        "simpler": (0.2, 0.68, "Does a simpler model reach\na lower training loss?"),
        "generalises": (0.72, 0.72, "Is the validation loss low too?"),
        "source": (0.625, 0.44, "Is the loss low on unseen examples\nfrom the training source?"),
    }
    outcomes = {
        "OPTIMIZATION FAILURE": (0.1, "rate, initialization,\nshortcuts", theme.RED),
        "Suspect MODEL BIAS": (0.31, "more features,\na more flexible model", theme.PINK),
        "OVERFITTING": (0.533, "more data, augmentation,\na constrained model", theme.ORANGE),
        "MISMATCH": (0.738, "the splits differ:\nmake them alike", theme.BLUE),
        "DONE": (0.91, "measure on the\ntest split, once", theme.GREEN),
    }
    answers = [
        ("fits", "no", "simpler"),
        ("fits", "yes", "generalises"),
        ("simpler", "yes", "OPTIMIZATION FAILURE"),
        ("simpler", "no", "Suspect MODEL BIAS"),
        ("generalises", "no", "source"),
        ("generalises", "yes", "DONE"),
        ("source", "no", "OVERFITTING"),
        ("source", "yes", "MISMATCH"),
    ]
    boxes = {name: (x, y, text, theme.BLACK) for name, (x, y, text) in questions.items()}
    for name, (x, cure, color) in outcomes.items():
        boxes[name] = x, 0.1, f"{name}\n{cure}", color

    figure = Figure(figsize=(theme.WIDTH, 3.9))
    ax = figure.subplots()
    ax.set(xlim=(0, 1), ylim=(0, 1))
    ax.axis("off")
    for x, y, text, color in boxes.values():
        frame = {"boxstyle": "round,pad=0.5", "fc": "white", "ec": color, "lw": 1.8}
        ax.text(x, y, text, ha="center", va="center", size=9.5, bbox=frame)
    for question, answer, then in answers:
        (x0, y0, *_), (x1, y1, *_) = boxes[question], boxes[then]
        ax.plot([x0, x1], [y0, y1], color=theme.GREY, lw=1.2)
        label = {"facecolor": "white", "edgecolor": "none", "pad": 2}
        ax.text((x0 + x1) / 2, (y0 + y1) / 2 + 0.01, answer, ha="center", va="center", bbox=label)
    return figure
