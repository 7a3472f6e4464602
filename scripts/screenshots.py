"""Run a lesson in JupyterLab and photograph it from top to bottom, to see what learners see.

`make screenshots LESSON=05` installs Playwright and runs this.
"""

import argparse
from pathlib import Path

from course_lib.classroom.handout import find_lesson
from scripts.browser import jupyter

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lesson", help="such as 05 or optimizers")
    parser.add_argument("folder", type=Path, help="where the pictures go")
    parser.add_argument("--dark", action="store_true", help="use the dark theme")
    arguments = parser.parse_args()
    try:
        notebook = find_lesson(arguments.lesson)
    except ValueError as error:
        parser.error(str(error))

    with jupyter(height=1900) as session:
        session.open(notebook.name)
        if arguments.dark:
            session.command("apputils:change-theme", theme="JupyterLab Dark")
        session.run_all()
        view = session.page.locator(".jp-Notebook .jp-WindowedPanel-outer")
        session.page.wait_for_timeout(1500)
        for number in range(50):
            top = number * 1700
            reached = view.evaluate("(view, top) => (view.scrollTop = top, view.scrollTop)", top)
            session.page.wait_for_timeout(700)
            view.screenshot(path=arguments.folder / f"{notebook.stem}-{number:02}.png")
            if reached < top:
                break
