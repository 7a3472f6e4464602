import pytest
from hypothesis import given
from hypothesis import strategies as st

from course_lib.classroom.statements import Dependencies, statements

CODE = [
    "@decorated\ndef f(x):\n    y = x\n\n    return y",
    'text = """\nflush left\n"""',
    "if a:\n    b = 1\nelse:\n    b = 2",
    "rates = [\n1,\n2,\n]",
]
PROSE = ["Here's a note.", "**Predict.** What (if anything", "- one: two three", "```python"]


@given(st.lists(st.sampled_from(CODE + PROSE), max_size=6))
def test_prose_between_statements_spoils_none_of_them(pieces):
    found = [each for each in statements("\n\n".join(pieces)) if each.node]
    assert found == [statements(piece)[0] for piece in pieces if piece in CODE]


@pytest.mark.parametrize(
    "code, reads, changes",
    [
        ("def f(x):\n    y = x\n    y[0] = 1\n    return g(y)", "g", "f"),
        ("a.b['c'] += d", "a d", "a"),
        ("a += d", "a d", "a"),
        ("a.update(lr=d)", "a d", "a"),
        ("np.seterr()", "np", ""),
        ("def f():\n    global a\n    a = 1", "", "f a"),
        ("class A(B):\n    c = 1", "B", "A"),
    ],
)
def test_what_a_statement_reads_and_changes(code, reads, changes):
    both = statements(f"import numpy as np\n{code}")
    assert both[1].reads == set(reads.split())
    assert Dependencies(both).changes(both[1]) == set(changes.split())


def test_names_are_followed_in_any_order():
    names = Dependencies(statements("a = b\nz = y\nc = d\nb = c"))
    assert names.behind("a") == set("abcd*")
