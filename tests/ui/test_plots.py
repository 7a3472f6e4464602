import numpy as np
import pytest

from course_lib import data, ui


def map_lab(first):
    """A decision map that starts with the points `first`, and then shows the chosen ones."""
    menu = {"two classes": data.moons(30).train, "three classes": data.spirals(30).train}

    def picture(figure):
        return ui.plots.DecisionMap(figure.subplots(), first).set_points

    return ui.Lab("Map", {"points": ui.Choice("points", menu)}, lambda points: points, picture)


@pytest.mark.parametrize("first", [None, data.spirals(90, classes=4).train])
def test_a_decision_map_shows_only_its_latest_points(first):
    lab = map_lab(first)
    two = lab.pixels().copy()
    assert np.array_equal(two, map_lab(None).pixels())
    lab.set(points="three classes")
    assert lab.error is None and not np.array_equal(lab.pixels(), two)
    lab.set(points="two classes")
    assert np.array_equal(lab.pixels(), two)
