"""Importing any part of the package leaves the process as it was."""

import json
import subprocess
import sys

WATCH = """
import importlib, json, os, pkgutil, sys, threading

import matplotlib, numpy, threadpoolctl
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

shell = InteractiveShell.instance(config=Config(HistoryManager=Config(enabled=False)))
import ipywidgets  # which has a hook of its own

threadpoolctl.threadpool_limits(3)
(pool, *_) = threadpoolctl.ThreadpoolController().lib_controllers or [None]
deeds = []


def audit(event, arguments):
    if event == "open":
        *folders, name = str(arguments[0]).split(os.sep)
        if "course_lib" in folders and ".py" not in name:
            deeds.append(f"read {name}")
    if event == "ctypes.dlsym" and arguments[1] == "mallopt":
        deeds.append("tuned the allocator")


def state():
    return {
        "hooks": repr(shell.events.callbacks),
        "BLAS threads": pool and pool.num_threads,
        "matplotlib": repr((dict.items(matplotlib.rcParams), list(matplotlib.colormaps))),
        "NumPy": repr((numpy.geterr(), numpy.get_printoptions())),
        "environment": dict(os.environ),
        "threads": threading.active_count(),
        "deeds": list(deeds),
    }


def changes(action):
    before = state()
    action()
    return [name for name, value in state().items() if value != before[name]]


def import_everything():
    package = importlib.import_module("course_lib")
    for module in pkgutil.walk_packages(package.__path__, "course_lib."):
        try:
            importlib.import_module(module.name)
        except ModuleNotFoundError as error:  # an extra that is not installed
            assert not error.name.startswith("course_lib"), error


def use():
    from course_lib import ui

    ui.use_theme()
    ui.Lab("A", {"a": ui.Choice("a", "xy")}, lambda a: a, lambda figure: str)._ipython_display_()


sys.addaudithook(audit)
print(json.dumps([changes(import_everything), changes(use)]))
"""


def test_importing_changes_nothing_and_calls_do():
    printed = subprocess.check_output([sys.executable, "-c", WATCH], encoding="utf-8")
    by_importing, by_calls = json.loads(printed.splitlines()[-1])
    assert by_importing == []
    assert {"hooks", "matplotlib", "deeds"} <= set(by_calls)
