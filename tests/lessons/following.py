"""A learner who does just what a tuning exercise's advice says."""

from dataclasses import dataclass
from itertools import product


@dataclass
class Grid:
    """`stops` lists each setting's values in rising order. A move goes to the next one.

    The learner sets out from every mix of the values in `starts`: for a setting that it leaves
    out, from all the stops. `as_answer` turns the settings into an answer of another form.
    """

    stops: dict
    starts: dict | None = None
    as_answer: object = dict

    def points(self):
        values = self.stops | (self.starts or {})
        return [dict(zip(values, point, strict=True)) for point in product(*values.values())]

    def moved(self, settings, move):
        stops = self.stops[move.setting]
        if move.verb == "set":
            return settings | {move.setting: move.value}
        now = settings[move.setting]
        onward = (
            [s for s in stops if s > now]
            if move.verb == "raise"
            else [s for s in stops if s < now][::-1]
        )
        return settings | {move.setting: onward[0]} if onward else None


def dead_ends(exercise, grid):
    """Each way in which following the advice fails, as text. No settings are judged twice."""
    visited, failures = [], []
    for settings in grid.points():
        path, story = [], []
        while settings not in visited:
            visited.append(settings)
            path.append(settings)
            verdict = exercise.check(grid.as_answer(**settings))
            story.append(f"{settings}: {verdict}")
            if verdict.passed:
                break
            for move in verdict.moves:
                settings = settings and grid.moved(settings, move)
            if settings is None or settings in path:
                end = "off the grid" if settings is None else "back to where it has been"
                failures.append("\n".join([*story, f"... which leads {end}"]))
                break
    return failures
