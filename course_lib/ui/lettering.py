"""Keeping names in a figure as they were written: `$5-$10` is no formula, and 猫 needs a font."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.mathtext import MathTextParser
from matplotlib.text import Text

DOLLAR = re.compile(r"(?<!\\)\$")
# The dollars of a price touch a number on their outer side, or have only a gap or a dash inside.
FORMULA = re.compile(r"(?<![\d$\\])\$[^$]*[^\W_][^$]*\$(?![\d$])")

# Fonts for Chinese, Japanese and Korean. A system needs at most one from each row.
CJK_FONTS = (
    ("Noto Sans CJK SC", "Noto Sans CJK TC", "Noto Sans CJK JP", "Source Han Sans SC"),
    ("Noto Sans SC", "Noto Sans TC", "WenQuanYi Zen Hei", "WenQuanYi Micro Hei"),
    ("Droid Sans Fallback", "AR PL UMing CN"),
    ("PingFang SC", "PingFang HK", "Hiragino Sans GB", "Heiti TC"),
    ("Microsoft YaHei", "Microsoft JhengHei", "SimHei"),
    ("Hiragino Sans", "Yu Gothic", "MS Gothic", "IPAGothic"),
    ("Apple SD Gothic Neo", "Malgun Gothic", "NanumGothic"),
    ("Arial Unicode MS",),
)


def proofread(artists: Iterable[Artist]) -> None:
    """Let only real formulas be set as maths, and give CJK text a font that has its characters."""
    for text in artists:
        if isinstance(text, Text):
            words = text.get_text()
            if is_mistaken_for_maths(words):
                text.set_parse_math(False)
            if any(unicodedata.east_asian_width(letter) in "WFH" for letter in words):
                text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *cjk_fonts()])))


def proofread_figure(figure: Figure) -> None:
    for axis in figure.findobj(Axis):
        axis.get_majorticklabels()  # tick labels have no text until they are asked for
    proofread(figure.findobj(Text))


def is_mistaken_for_maths(words: str) -> bool:
    """matplotlib takes any even number of dollars for maths, and raises if that does not parse."""
    dollars = len(DOLLAR.findall(words))
    if dollars == 0 or dollars % 2 or words.startswith(r"$\mathdefault"):  # that is a log tick
        return False
    if DOLLAR.search(FORMULA.sub("", words)):
        return True
    try:
        MathTextParser("path").parse(words)
    except ValueError:
        return True
    return False


def cjk_fonts() -> list[str]:
    installed = set(fontManager.get_font_names())
    rows = ([name for name in row if name in installed] for row in CJK_FONTS)
    return [row[0] for row in rows if row]


class ProofreadLayout(ConstrainedLayoutEngine):
    """Layout is the first thing that happens in a drawing, and the first that reads its text."""

    def execute(self, fig: Figure) -> Any:
        proofread_figure(fig)
        return super().execute(fig)


def proofread_when_drawn(figure: Figure) -> None:
    """The theme has pyplot call this on each new figure."""
    layout = figure.get_layout_engine()
    if isinstance(layout, ConstrainedLayoutEngine):
        figure.set_layout_engine(ProofreadLayout(**layout.get()))
