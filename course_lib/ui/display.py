"""Showing figures and source code in a notebook."""

import inspect
import io
from base64 import b64encode
from html import escape
from textwrap import dedent
from typing import Any

from IPython.display import display
from matplotlib.figure import Figure

from course_lib.ui import theme


def show(figure: Figure, alt: str) -> None:
    """Display `figure` with the alt text `alt`, and close it."""
    import matplotlib.pyplot as plt

    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=theme.dpi())
    plt.close(figure)
    html = image_tag(file.getvalue(), "png", alt, figure.get_figwidth())
    display({"text/html": html, "text/plain": f"Figure: {alt}"}, raw=True)


def show_source(*objects: Any) -> None:
    """Display the real source of functions or classes."""
    display({"text/markdown": f"```python\n{source_of(*objects)}```"}, raw=True)


def source_of(*objects: Any) -> str:
    return "\n\n".join(dedent(inspect.getsource(item)) for item in objects)


def image_tag(image: bytes, kind: str, alt: str, width: float = theme.WIDTH) -> str:
    return (
        f'<img alt="{escape(alt)}" width="{100 * width:.0f}" style="max-width:100%" '
        f'src="{data_url(image, kind)}">'
    )


def data_url(image: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{b64encode(image).decode()}"
