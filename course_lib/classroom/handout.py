"""Writing the lessons to a folder. A file is replaced only once a copy of it is safe."""

import os
import shutil
import tempfile
from contextlib import suppress
from itertools import count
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
        print("`course-lib update` brings kept lessons up to date, with your work in them.")
        print("For a fresh copy of one, rename yours and run this again.")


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
            file.flush()
            os.fsync(file.fileno())
    except BaseException:
        path.unlink()  # or the next run would keep half a notebook
        raise
    return True


def replace(path: Path, old: bytes, new: bytes, backups: Path) -> None:
    """Change the file from `old` to `new` in one step, once `old` is in the folder `backups`."""
    with tempfile.TemporaryDirectory(prefix=".update-", dir=path.parent) as scratch:
        draft, before = Path(scratch, path.name), path.stat()
        write_new(draft, new)
        shutil.copymode(path, draft)
        if os.name == "posix":
            with suppress(PermissionError):  # it matters when root updates a learner's folder
                os.chown(draft, before.st_uid, before.st_gid)
        back_up(path, old, backups)
        if path.read_bytes() != old:
            raise ValueError("It was saved during the update. Close it, and run this again.")
        draft.replace(path)


def back_up(path: Path, content: bytes, backups: Path) -> None:
    """Under its own name, or as NAME.2.ipynb and so on if earlier backups have taken that."""
    for number in count(1):
        backup = backups / (path.name if number == 1 else f"{path.stem}.{number}{path.suffix}")
        if backup.is_file() and not backup.is_symlink() and backup.read_bytes() == content:
            return
        if not os.path.lexists(backup) and write_new(backup, content):
            shutil.copymode(path, backup)
            return
