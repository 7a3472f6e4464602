"""Tools that treat rows one by one need no more working memory for more rows."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

from course_lib import data, nn

NET = nn.mlp([20, 16, 10])
TOOLS = {
    "logits": lambda X, y: NET.logits(X),
    "predict": lambda X, y: NET.predict(X),
    "predict_proba": lambda X, y: NET.predict_proba(X),
    "evaluate": NET.evaluate,
    "Center": lambda X, y: data.Center().fit_transform(X),
    "CenterChannels": lambda X, y: data.CenterChannels(2).fit_transform(X),
    "Standardize": lambda X, y: data.Standardize().fit_transform(X),
    "StandardizePixels": lambda X, y: data.StandardizePixels().fit_transform(X),
    "Whiten": lambda X, y: data.Whiten(5).fit_transform(X),
}


def examples(rows):
    rng = np.random.default_rng(0)
    return rng.standard_normal((rows, 20), np.float32), rng.integers(10, size=rows)


def working_memory(tool, X, y):
    tracemalloc.start()
    result = tool(X, y)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak - np.asarray(result).nbytes


@pytest.mark.parametrize("name", TOOLS)
def test_ten_times_the_rows_take_no_more_working_memory(name):
    usual, large = (working_memory(TOOLS[name], *examples(rows)) for rows in (10_000, 100_000))
    assert large < usual + 500_000  # the larger input is 8 MB


def test_blocks_give_the_result_of_the_whole():
    X, y = examples(10_001)
    X = X.astype(float) @ np.random.default_rng(1).normal(size=(20, 20)) + 100
    assert_allclose(data.Standardize().fit_transform(X), (X - X.mean(0)) / X.std(0), atol=1e-9)
    assert_allclose(data.PCA().fit(X).std ** 2, np.linalg.eigvalsh(np.cov(X.T))[::-1], rtol=1e-7)
    logits = NET.forward(X)[0]
    whole = nn.softmax_cross_entropy(logits, y)[0], np.mean(logits.argmax(axis=1) == y)
    assert_allclose(NET.evaluate(X, y), whole, rtol=1e-5)
    X[9000, 3] = np.nan
    with pytest.raises(ValueError, match=r"X\[9000, 3\] is nan"):
        NET.evaluate(X, y)
