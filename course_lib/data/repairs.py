"""The pandas code that a refusal offers for a column."""

from collections import Counter

from course_lib.data.columns import Column

MOST_CATEGORIES = 1000  # each becomes a column of its own


def most_of(values: Counter[str], texts: list[str]) -> bool:
    return 2 * sum(values[text] for text in texts) > values.total()


def could_be_categories(values: Counter[str]) -> bool:
    return len(values) <= min(MOST_CATEGORIES, values.total() // 3)


def other_ways(column: Column, values: Counter[str]) -> str:
    """What remains for a column that is not to become numbers."""
    if could_be_categories(values):
        return f"{keep_as_categories(column)}, or {drop(column)}"
    return drop(column)


def keep_as_categories(column: Column) -> str:
    return "make each value a category with " + assign(column, "{}.astype('category')")


def drop(column: Column) -> str:
    return "drop the column with " + code(column, f"X = X.drop(columns=[{column.name!r}])")


def assign(column: Column, formula: str) -> str:
    """Code that sets the column to `formula`, whose first {} stands for the column."""
    target = f"X[{column.name!r}]"
    return code(column, f"{target} = {formula.replace('{}', target, 1)}")


def code(column: Column, line: str) -> str:
    return f"`{line}`" if hasattr(column.source, "iloc") else f"`X = pd.DataFrame(X); {line}`"
