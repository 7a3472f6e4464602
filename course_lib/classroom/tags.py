"""The tags that say what a lesson's cell is for. Most cells have none."""

from nbformat import NotebookNode

# Each role, and the type of cell that can have it.
ROLES = {
    "predict": "markdown",  # a question to answer before running anything
    "recall": "markdown",  # a question on what has been learned
    "reveal": "markdown",  # the answer to the question above it, folded
    "recipe": "code",  # holds the `Recipe` of an experiment
    "lab": "code",
    "try": "markdown",  # what to do in the lab
    "takeaway": "markdown",  # what the lab showed
    "exercise": "code",
}
TAGS = {*ROLES, "answer"}  # a cell of any role can give an exercise's answer away


def tags_of(cell: NotebookNode) -> list[str]:
    return cell.metadata.get("tags", [])


def has_tag(cell: NotebookNode, tag: str) -> bool:
    return tag in tags_of(cell)
