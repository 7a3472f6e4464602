"""What a score is called, and how it is written, for each task."""

from typing import Any

NAMES = {"classification": "accuracy", "regression": "R^2"}


def score_text(task: str, score: float, mark: str = "") -> str:
    """Such as "accuracy 91.5%" or "R^2 0.412", with `mark` before the figure."""
    return f"{NAMES[task]} {mark}{score:{'.3f' if task == 'regression' else '.1%'}}"


def score_of(task: str, field: str) -> Any:
    """A property that gives `field` its name in one task, and is refused in the other."""

    def read(owner: Any) -> Any:
        if owner.task != task:
            raise AttributeError(
                f"a {owner.task} has no {NAMES[task]}; {field} is its {NAMES[owner.task]}"
            )
        return getattr(owner, field)

    return property(read, doc=f"`{field}`, in a {task}.")
