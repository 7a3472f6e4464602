"""The tinted box in which verdicts and reports appear in a notebook."""

# From Okabe and Ito's palette, whose colours stay distinct to colour-blind readers.
GREEN, ORANGE, RED = "#009E73", "#E69F00", "#D55E00"


def tinted(color: str, html: str) -> str:
    """The tint is translucent, so the box reads in light and dark themes."""
    style = f"padding:8px 12px;border-left:4px solid {color};background:{color}1a"
    return f'<div style="{style}">{html}</div>'
