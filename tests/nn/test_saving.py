import json
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from course_lib import data, nn, optim, train

MOONS = data.moons(60)
build = partial(nn.mlp, sizes=[2, 6, 6, 2], batchnorm=True, residual=True)


def state(net):
    return np.concatenate([net.params, *net.statistics.values()]).tolist(), net.task


@pytest.fixture(scope="module")
def trained():
    return train(build(), MOONS, optim.Adam(0.01), steps=5).net


@pytest.fixture(scope="module")
def saved(trained, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "net.npz"
    trained.save(path)
    return path


@pytest.mark.parametrize("name", ["net.npz", "no suffix", "网络.v2"])
def test_a_new_network_predicts_and_trains_on_as_the_saved_one_does(trained, tmp_path, name):
    trained.save(str(tmp_path / name))
    assert [path.name for path in tmp_path.iterdir()] == [name]
    net = build(seed=1).load(str(tmp_path / name))
    assert_array_equal(net.predict_proba(MOONS.val.X), trained.predict_proba(MOONS.val.X))
    runs = [train(each, MOONS, optim.SGD(), steps=3) for each in (net, trained.copy())]
    assert runs[0].losses == runs[1].losses


def test_numpy_alone_reads_the_file(trained, saved):
    with np.load(saved, allow_pickle=False) as file:
        assert_array_equal(file["linear2.W"], trained.tensors["linear2.W"])
        assert json.loads(file["about"].item())["version"] == 1


@pytest.mark.parametrize("options", [{"keep_prob": 0.5}, {"l2": 0.1}, {"dtype": np.float64}])
def test_settings_of_training_alone_may_differ(trained, saved, options):
    assert state(build(**options).load(saved)) == state(trained)


@pytest.mark.parametrize(
    "options, message",
    [
        ({"sizes": [2, 6, 6, 3]}, r"linear3.W of shape \(6, 2\) where .* \(6, 3\)"),
        ({"sizes": [2, 6, 2]}, "another architecture"),
        ({"sizes": [2, 6, 6, 6, 2]}, "another architecture"),
        ({"batchnorm": False}, "batchnorm1"),
        ({"residual": False}, "residual2"),
        ({"activation": nn.tanh}, "kernel=relu.* where .*kernel=tanh"),
        ({"keep_prob": 0.5, "dropout": nn.plain_dropout}, "dropout1"),
        ({"loss": nn.squared_error}, "a network for classification"),
    ],
)
def test_another_architecture_is_refused_and_nothing_changes(saved, options, message):
    net = build(**options)
    before = state(net)
    with pytest.raises(ValueError, match=message):
        net.load(saved)
    assert state(net) == before


def test_a_kernels_settings_count_whether_given_or_default(tmp_path):
    build(activation=nn.leaky_relu).save(tmp_path / "net")
    build(activation=partial(nn.leaky_relu, slope=0.01)).load(tmp_path / "net")
    with pytest.raises(ValueError, match="slope=0.01.* where .*slope=0.2"):
        build(activation=partial(nn.leaky_relu, slope=0.2)).load(tmp_path / "net")


def test_lambdas_are_told_apart(tmp_path):
    build(activation=lambda x: nn.relu(x)).save(tmp_path / "net")
    build(activation=lambda z: nn.relu(z)).load(tmp_path / "net")
    with pytest.raises(ValueError, match="another architecture"):
        build(activation=lambda x: nn.tanh(x)).load(tmp_path / "net")


def test_pictures_of_another_shape_are_another_architecture(tmp_path):
    nn.cnn((4, 8), 2).save(tmp_path / "net")
    with pytest.raises(ValueError, match=r"\[4, 8, 1\].* where .*\[8, 4, 1\]"):
        nn.cnn((8, 4), 2).load(tmp_path / "net")


def test_the_task_of_an_own_loss_is_saved(tmp_path):
    make = partial(nn.mlp, [2, 2], loss=lambda outputs, y: (0.0, outputs))
    net = make()
    net.loss_and_grad(MOONS.val.X, MOONS.val.X)
    net.save(tmp_path / "net")
    assert make().load(tmp_path / "net").predict(MOONS.val.X).shape == MOONS.val.X.shape


@given(st.data())
def test_a_damaged_file_is_refused_or_loads_rightly(trained, saved, data):
    content = bytearray(saved.read_bytes())
    place = data.draw(st.integers(0, len(content) - 1))
    if data.draw(st.booleans()):
        del content[place:]
    else:
        content[place] ^= data.draw(st.integers(1, 255))
    (path := saved.with_name("damaged.npz")).write_bytes(content)
    net = build()
    try:
        net.load(path)
    except ValueError as error:
        assert "damaged" in str(error) or "another architecture" in str(error)
        assert state(net) == state(build())
    else:  # a byte that the zip format does not use
        assert state(net) == state(trained)


@pytest.mark.parametrize(
    "entries, message",
    [
        ({"W": np.ones(3)}, "not written by net.save"),
        ({"about": np.array([{"version": 1}], object)}, "not written by net.save"),
        ({"about": json.dumps({"version": 2})}, "format version 2"),
    ],
)
def test_other_archives_are_named(tmp_path, entries, message):
    np.savez(tmp_path / "other.npz", **entries)
    with pytest.raises(ValueError, match=message):
        build().load(tmp_path / "other.npz")


def test_an_interrupted_save_leaves_the_old_file_whole(trained, tmp_path, monkeypatch):
    def interrupted(file, **entries):
        file.write(b"half")
        raise KeyboardInterrupt

    trained.save(path := tmp_path / "net.npz")
    before = path.read_bytes()
    monkeypatch.setattr(np, "savez", interrupted)
    with pytest.raises(KeyboardInterrupt):
        build().save(path)
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]


def test_a_missing_folder_or_file_is_named(tmp_path):
    with pytest.raises(OSError, match="there is no folder"):
        build().save(tmp_path / "missing" / "net.npz")
    with pytest.raises(FileNotFoundError):
        build().load(tmp_path / "net.npz")
