"""Putting an exception from a learner's code into a sentence."""

import re
import sysconfig
import traceback
from pathlib import Path

# This package, the installed ones, and Python's own.
LIBRARY_FOLDERS = str(Path(__file__).parent.parent), *map(sysconfig.get_path, ("purelib", "stdlib"))

# NumPy's words for a beginner's slip, and what we say in their place.
PLAINER = {
    "truth value of an array with more than one element": "Python's `if`, `and`, `or`, `max` and "
    "`min` need one True or False, but comparing an array gives one for each entry. To work entry "
    "by entry, use `np.where(x > 0, a, b)`, `np.maximum(x, 0)`, `&` and `|`. To ask about the "
    "whole array, use `.any()` or `.all()`.",
    "arrays can be converted to Python scalars": "An array was given where one number is needed. "
    "`float` and the functions of `math` take one number; `np.exp`, `np.sqrt` and the like work "
    "on every entry.",
}

# Patterns in errors that say what went wrong, but not why, and the usual cause that we add.
CAUSES = {
    r"Generator' object has no attribute '(rand|randn|randint|random_sample)'": "With a Generator, "
    "use `rng.random(shape)`, `rng.standard_normal(shape)` or `rng.integers`.",
    r"Cannot interpret '\d+' as a data type|random\(\) takes at most|normal\(\) takes at most|"
    r"uniform\(\) takes at most": "A shape is one argument, with brackets of its own: "
    "`np.zeros((rows, columns))`, `rng.normal(mean, spread, size=(rows, columns))`.",
    r"'tuple' object cannot be interpreted as an integer": "One whole number is needed where a "
    "tuple, such as a shape, was given. `np.random.rand` and `randn` take each size separately.",
    r"Cannot cast ufunc .* output": "`+=`, `-=`, `*=` and `/=` write into the old array, whose "
    "type cannot hold the result. Start from an array of floats, or build a new one.",
    r"operand type.* for \^|ufunc 'bitwise_xor'": "Python writes a power as `**`, not `^`.",
    r"operand type.* for [&|]|ufunc 'bitwise_(and|or)'": "`&` and `|` are worked out before `>` "
    "and `==`, so each comparison needs brackets: `(a > 0) & (b > 0)`.",
    r"'(int|float|numpy\.\w+)' object is not callable": "A number or an array is used as a "
    "function, as happens when a product lacks its `*`, an index has round brackets, a `key=` is "
    "no function, or a variable has taken a function's name.",
    r"'tuple' object is not callable": "A tuple is followed by a bracket. `x.shape` takes none, "
    "and a kernel's `y, backward` has to be unpacked before `backward` is called.",
    r"operand type.*'tuple'|multiply sequence by non-int|inhomogeneous shape": "This comes of "
    "arithmetic on a tuple or a list. A kernel returns a pair, so unpack it: `y, backward = ...`. "
    "A list of numbers needs `np.array(...)`, and its parts must have one shape.",
    r"operand type.*'(builtin_function_or_method|method|function)'": "A function is used as a "
    "number. Call it: `x.mean()`, not `x.mean`, and `backward(dy)`, not `backward`.",
    r"'NoneType'": "A value is None. That is what a function without `return` gives, and so do "
    "methods that work in place, such as `rng.shuffle`, `list.append` and `list.sort`.",
    r"not supported between instances of '(list' and '(int|float)|(int|float)' and 'list)": "A "
    "whole list is compared with a number. Pick one entry, such as the last, `values[-1]`.",
    r"'(bool|numpy\.bool_?|float|numpy\.float\d+|int)' object is not iterable": "One value was "
    "given where several are needed. To repeat something n times, loop over `range(n)`.",
    r"list index out of range": "A list of n entries has the indices 0 to n - 1, and its last "
    "entry is `values[-1]`. The list may be shorter than the code expects.",
    r"is out of bounds for axis": "Indices count from 0, and the row comes first: "
    "`array[row, column]`.",
    r"could not be broadcast together|non-broadcastable output": "Shapes are lined up from the "
    "right, and each pair of sizes must be equal, or hold a 1. Check each `axis=` (0 gives one "
    "result for each column), the order of the sizes, and `*` against `@`.",
    r"mismatch in its core dimension|shapes .* not aligned": "In `A @ B`, A needs as many columns "
    "as B has rows. Check the order and any `.T`. To multiply entry by entry, use `*`.",
    r"all the input array": "`np.concatenate` joins arrays that agree in every size but the one "
    "along which they are joined. Print the shape of each.",
    r"high - low < 0": "`rng.uniform` takes the lower limit, then the upper one, and the shape "
    "last: `rng.uniform(0, 1, size=x.shape)`.",
    r"maximum supported dimension": "An array was given where a shape is needed. Pass `x.shape`.",
    r"indices must be of integer": "An index must hold whole numbers, such as positions from "
    "`np.arange(n)` or `rng.permutation(n)`, and not the data itself.",
    r"only integer scalar arrays can be converted": "An array was given where one whole number is "
    "needed. `np.concatenate([a, b])` takes its arrays in one list, and only an array, not a list, "
    "can be indexed with an array.",
    r"cannot access (local|free) variable": "The name is read before it has a value, as happens "
    "when only one branch of an `if` sets it, or when `+=` comes before any `=`.",
    r"name '(math|exp|sqrt|log|cos|pi|e|numpy)' is not defined": "NumPy is imported as `np`, and "
    "its names need that prefix: `np.exp`, `np.sqrt`, `np.log`, `np.cos`, `np.pi`.",
    r"name '(nan|NaN|inf)' is not defined": "These are `np.nan` and `np.inf`. To test for them, "
    "use `np.isnan` or `np.isfinite`.",
    r"has no attribute 'ln'": "The natural logarithm is `np.log`.",
}


def describe(error: BaseException) -> str:
    """The error and, if it came through code outside the library, the last line of that code."""
    if isinstance(error, NotImplementedError):
        return "Waiting for your code: finish the exercise above, then run this cell again."
    plainer = (advice for words, advice in PLAINER.items() if words in str(error))
    text = f"{type(error).__name__}: {next(plainer, error)}"
    causes = (cause for pattern, cause in CAUSES.items() if re.search(pattern, str(error)))
    return "\n".join(filter(None, [text, next(causes, ""), last_own_line(error)])).strip()


def last_own_line(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)[1:]
    own = [
        frame for frame in frames if frame.line and not frame.filename.startswith(LIBRARY_FOLDERS)
    ]
    return f"in {own[-1].name}, at: {own[-1].line}" if own else ""
