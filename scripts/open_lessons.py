"""Open JupyterLab on your own copies of the lessons. A copy that exists is never replaced."""

import argparse
import shutil
from pathlib import Path

from jupyterlab.labapp import LabApp

ROOT = Path(__file__).parent.parent
OPTIONS = [
    "--ip=127.0.0.1",
    "--allow-root",  # for containers; the server still asks for its token
    "--ServerApp.kernel_websocket_connection_class=course_lib.server.PromptConnection",
    "--LabApp.news_url=None",  # these three keep JupyterLab off the network
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]


def copy_lessons(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for lesson in sorted((ROOT / "notebooks").glob("*.ipynb")):
        copy = folder / lesson.name
        if copy.exists():
            print(f"Kept your {copy.name}. For a fresh copy, rename it and start again.")
        else:
            shutil.copyfile(lesson, copy)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to JupyterLab.")
    parser.add_argument("--folder", type=Path, default=ROOT / "my_lessons")
    arguments, jupyter_options = parser.parse_known_args()
    copy_lessons(arguments.folder)
    LabApp.launch_instance([f"--notebook-dir={arguments.folder}", *OPTIONS, *jupyter_options])
