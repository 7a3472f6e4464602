"""The `course-lib` command."""

import argparse
import io
import sys
from collections.abc import Sequence
from pathlib import Path

from course_lib.checks import require_count
from course_lib.classroom.handout import copy_lessons, find_lesson


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("course-lib", description="No command loses your work.")
    commands = parser.add_subparsers(dest="command", required=True)

    def folder(text: str) -> Path:
        return Path(text).expanduser()

    copy = commands.add_parser("copy", help="write the lessons to a folder")
    copy.add_argument("folder", type=folder, metavar="DIR")
    start = commands.add_parser(
        "start",
        help="copy the lessons, refresh untouched copies, and open JupyterLab on them",
        epilog="Other options go to JupyterLab. For example: --port 8890, or --ip=0.0.0.0.",
    )
    update = commands.add_parser(
        "update",
        help="bring your copies to the present edition, with your work in them",
        epilog="The old files are kept in a subfolder. Save and close your notebooks first.",
    )
    for command in (start, update):
        command.add_argument("folder", type=folder, metavar="DIR", nargs="?", default="my_lessons")
    assignment = commands.add_parser("assignment", help="make an nbgrader source notebook")
    assignment.add_argument("lesson", metavar="LESSON", help="such as 05 or optimizers")
    assignment.add_argument("folder", type=folder, metavar="DIR", help="the nbgrader course folder")
    assignment.add_argument("--points", type=int, default=1, help="for each exercise (default: 1)")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a folder's name may not fit the locale
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = make_parser()
    words = list(sys.argv[1:] if argv is None else argv)
    options: list[str] = []
    if words[:1] == ["start"]:
        from course_lib import launch  # imported late, since it loads JupyterLab

        try:
            words, options = launch.split_options(words)
        except ValueError as error:
            parser.error(str(error))
    arguments = parser.parse_args(words)
    try:
        if arguments.command == "assignment":
            from course_lib.classroom.assignment import write_assignment

            require_count("--points", arguments.points)
            write_assignment(find_lesson(arguments.lesson), arguments.folder, arguments.points)
        elif arguments.command == "copy":
            copy_lessons(arguments.folder)
        else:
            from course_lib.classroom import updating  # imported late, since it loads nbformat

            if arguments.command == "start":
                updating.refresh_lessons(arguments.folder)
            elif not updating.update_lessons(arguments.folder):
                parser.exit(1)
    except (OSError, ValueError) as error:
        parser.exit(1, f"course-lib: {error}\n")
    if arguments.command == "start":
        launch.start(arguments.folder, options)


if __name__ == "__main__":
    main()
