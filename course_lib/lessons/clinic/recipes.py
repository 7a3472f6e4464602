"""Our answers to the challenge. Each was chosen on the validation split."""

from course_lib import data, nn, optim, train
from course_lib.training import Ensemble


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
