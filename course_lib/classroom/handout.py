"""Copying the lessons to a folder. A file that exists is never replaced."""

from pathlib import Path

HERE = Path(__file__).parent
# A wheel carries the notebooks beside this file. In a checkout they are at the top.
NOTEBOOKS = HERE / "notebooks" if (HERE / "notebooks").is_dir() else HERE.parents[1] / "notebooks"


def lessons() -> list[Path]:
    return sorted(NOTEBOOKS.glob("[0-9][0-9]_*.ipynb"))


def find_lesson(wanted: str) -> Path:
    """The lesson that "5", "05", "optimizers" or "05_optimizers.ipynb" means."""
    for lesson in lessons():
        if wanted.zfill(2) in (lesson.name, lesson.stem, *lesson.stem.split("_", 1)):
            return lesson
    names = ", ".join(lesson.stem for lesson in lessons())
    raise ValueError(f"there is no lesson {wanted!r}; choose from {names}")


def copy_lessons(folder: Path) -> None:
    written = [write_new(folder / lesson.name, lesson.read_bytes()) for lesson in lessons()]
    print(f"Copied {sum(written)} lessons to {folder}")
    if not all(written):
        print("For a fresh copy of a lesson that was kept, rename yours and run this again.")


def write_new(path: Path, content: bytes) -> bool:
    """Write `path` unless something is there already. Returns whether it wrote."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        file = path.open("xb")
    except FileExistsError:
        print(f"Kept your {path.name}")
        return False
    try:
        with file:
            file.write(content)
    except BaseException:
        path.unlink()  # or the next run would keep half a notebook
        raise
    return True
