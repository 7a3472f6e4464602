"""The recipes in the lesson's cells, and our answers to the challenge, chosen on validation."""

import numpy as np

from course_lib import Recipe, data, nn, optim, train
from course_lib.checks import Array
from course_lib.training import Ensemble


def healthy(dataset: data.Dataset | None = None) -> Recipe:
    plain = Recipe(dataset or data.fashion_mnist(14), [64, 64], optim.Momentum(lr=0.03), steps=400)
    return plain.but(schedule=optim.Cosine, batch_size=64, train_size=4000, val_size=1000)


def pumps(seed: int = 0, failing: float = 0.1) -> tuple[Array, Array]:
    """A made-up table of pumps: temperature, speed and vibration, and whether each one failed."""
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(round(300 / failing), 3))  # so that 300 of them fail
    strain = z[:, 0] + z[:, 2] + 0.3 * z[:, 1] ** 2 + rng.normal(0, 0.3, len(z))
    X = [70, 1500, 0.02] + z * [5, 100, 0.004]
    return X, np.where(strain > np.quantile(strain, 1 - failing), "failed", "fine")


def rare(dataset: data.Dataset | None = None) -> Recipe:
    dataset = dataset or data.from_arrays(*pumps(failing=0.02)).preprocessed(data.Standardize())
    return Recipe(dataset, [32], optim.Momentum(lr=0.01), steps=300)


def bronze(dataset: data.Dataset, seed: int) -> nn.Network:
    net = nn.mlp([dataset.features, 128, len(dataset.classes)], seed=seed)
    return train(net, dataset, optim.Momentum(lr=0.01), epochs=4, seed=seed).net


def silver(dataset: data.Dataset, seed: int) -> nn.Network:
    sizes = [dataset.features, 256, len(dataset.classes)]
    net = nn.mlp(sizes, keep_prob=0.8, seed=seed)
    rate = optim.WarmUp(optim.Cosine(0.003, 970), 30)
    optimizer = optim.Scheduled(optim.AdamW(weight_decay=0.05), lr=rate)
    return train(net, dataset, optimizer, steps=1000, eval_every=1000, seed=seed).net


def gold(dataset: data.Dataset, seed: int) -> Ensemble:
    assert dataset.image_shape
    net = nn.cnn(dataset.image_shape, len(dataset.classes), seed=seed)
    rate = optim.WarmUp(optim.Cosine(0.015, 970), 30)
    optimizer = optim.Scheduled(optim.AdamW(weight_decay=0.05), lr=rate)
    train(net, dataset, optimizer, batch_size=64, steps=1000, eval_every=1000, seed=seed)
    return Ensemble([net, silver(dataset, seed)])
