"""Starting JupyterLab on the lessons, with our settings unless the user gives their own."""

import os
from collections.abc import Sequence
from pathlib import Path

from jupyter_server import serverapp
from jupyterlab.labapp import LabApp

DEFAULTS = {
    "ServerApp.ip": "127.0.0.1",
    "ServerApp.allow_root": True,  # for containers; the server still asks for its token
    "ServerApp.answer_yes": True,  # one Ctrl+C stops it
    "ServerApp.kernel_websocket_connection_class": "course_lib.server.PromptConnection",
    "LabApp.app_settings_dir": Path(__file__).parent / "jupyter_settings",  # no offer of news
    "LabApp.news_url": None,  # these three keep JupyterLab off the network
    "LabApp.check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
    "LabApp.extension_manager": "readonly",
}


def split_options(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """The command's own words, and JupyterLab's options with each value joined on by "="."""
    flags = {"help-all", "version", *by_name(serverapp.flags | LabApp.flags)}
    own, options, rest = [], [], iter(words)
    for word in rest:
        if word == "--":  # what follows is a folder, whatever it looks like
            own += [word, *rest]
        elif word in ("-h", "--help") or not word.startswith("-"):
            own.append(word)
        elif "=" in word or word.lstrip("-") in flags:
            options.append(word)
        elif (value := next(rest, "--")).startswith("--"):
            raise ValueError(f"{word} is not one of JupyterLab's switches, and has no value")
        else:
            options.append(f"{word}={value}")
    return own, options


def jupyter_arguments(folder: Path, options: Sequence[str]) -> list[str]:
    """`options`, after each default that they leave alone. JupyterLab refuses a setting twice."""
    aliases = by_name(serverapp.aliases | LabApp.aliases)
    given = {option.lstrip("-").partition("=")[0] for option in options}
    given |= {aliases[name] for name in given & aliases.keys()}
    defaults = {"ServerApp.root_dir": folder.resolve(), **DEFAULTS}
    return [
        *(f"--{name}={value}" for name, value in defaults.items() if name not in given),
        *options,
    ]


def by_name(table: dict) -> dict:
    """Jupyter's flags or aliases, where a key may be a tuple of several names."""
    return {
        name: meaning
        for key, meaning in table.items()
        for name in (key if isinstance(key, tuple) else [key])
    }


def start(folder: Path, options: Sequence[str]) -> None:
    # Kernels inherit this. It is the only limit that Apple's Accelerate takes from us.
    os.environ.setdefault("VECLIB_MAXIMUM_THREADS", "1")
    LabApp.launch_instance(jupyter_arguments(folder, options))
