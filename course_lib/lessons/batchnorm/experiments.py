"""The computations behind the lesson's labs, figures and claims."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from course_lib import Run, analysis, data, nn, optim, train_steps
from course_lib.checks import Array
from course_lib.nn.kernel import Kernel, Output
from course_lib.training import Steps

DEPTH, WIDTH = 6, 64
RACE_STEPS = 300
MODES_STEPS = 300
NOISE_STEPS, NOISE_BATCH, NOISE_IMAGES = 600, 64, 512
LAB_IMAGES = 1000  # labs measure often, so they use this many validation images


def make_net(
    dataset: data.Dataset,
    batchnorm: bool,
    gain: float = 1.0,
    depth: int = DEPTH,
    seed: int = 0,
) -> nn.Network:
    """A ReLU network whose hidden layers start from He's weights times `gain`."""
    sizes = [dataset.features, *[WIDTH] * depth, len(dataset.classes)]
    net = nn.mlp(sizes, batchnorm=batchnorm, seed=seed)
    for number in range(1, depth + 1):
        net.tensors[f"linear{number}.W"] *= gain
    return net


def standardise(x: Array) -> tuple[Array, Array]:
    """The first half of the forward pass: x_hat, and each column's spread s."""
    s = np.sqrt(x.var(axis=0) + 1e-5)
    return (x - x.mean(axis=0)) / s, s


def norm_layers(net: nn.Network) -> list[nn.BatchNorm]:
    return [layer for layer in net.layers if isinstance(layer, nn.BatchNorm)]


def use_kernel(net: nn.Network, kernel: Kernel) -> None:
    """Train `net` with `kernel(x, gamma, beta)`, and go on updating the running statistics."""
    for layer in norm_layers(net):
        layer.kernel = kernel


def for_labs(dataset: data.Dataset) -> data.Dataset:
    return dataset.subset(val=LAB_IMAGES)


def race_run(
    dataset: data.Dataset,
    batchnorm: bool,
    lr: float,
    gain: float = 1.0,
    momentum: float = 0.0,
    kernel: Kernel | None = None,
    seed: int = 0,
    eval_every: int = 30,
) -> Steps:
    net = make_net(dataset, batchnorm, gain, seed=seed)
    if kernel is not None:
        use_kernel(net, kernel)
    optimizer = optim.Momentum(lr, momentum)
    return train_steps(net, dataset, optimizer, steps=RACE_STEPS, eval_every=eval_every, seed=seed)


def in_groups(size: int) -> Kernel:
    """Batch norm that takes its statistics from groups of `size` rows within the batch."""

    def grouped(x: Array, gamma: Array, beta: Array) -> Output:
        groups = len(x) // size
        # Set the groups side by side, so that each has columns of its own.
        wide = x.reshape(size, -1), np.tile(gamma, groups), np.tile(beta, groups)
        y, wide_backward = nn.batchnorm(*wide)

        def backward(dy: Array) -> tuple[Array, ...]:
            dx, *grads = wide_backward(dy.reshape(y.shape))
            return dx.reshape(x.shape), *(g.reshape(groups, -1).sum(axis=0) for g in grads)

        return y.reshape(x.shape), backward

    return grouped


def noise_run(
    dataset: data.Dataset, group: int, lr: float, momentum: float, seed: int = 0
) -> Steps:
    """Few images, and batches of a fixed size that are normalised `group` rows at a time."""
    net = make_net(dataset, True, depth=2, seed=seed)
    for layer in norm_layers(net):
        layer.kernel = in_groups(group)
    return train_steps(
        net,
        dataset.subset(train=NOISE_IMAGES, seed=seed),
        optim.Momentum(lr, momentum),
        steps=NOISE_STEPS,
        batch_size=NOISE_BATCH,
        eval_every=25,
        seed=seed,
    )


def accuracy_as_one_batch(net: nn.Network, split: data.Split) -> float:
    """Accuracy in training mode. It uses a copy, to spare the running statistics."""
    logits, _ = net.copy().forward(split.X, training=True)
    return float(np.mean(logits.argmax(axis=1) == split.y))


@dataclass
class Modes:
    """A run, with one unit's means at each step, and training-mode accuracy at each measurement."""

    run: Run
    batch_means: list[float] = field(default_factory=list)
    running_means: list[float] = field(default_factory=list)
    fresh_accuracy: list[float] = field(default_factory=list)


def modes_run(
    dataset: data.Dataset, decay: float, lr: float, momentum: float, seed: int = 0
) -> Iterator[Modes]:
    """Follow the unit of the second hidden layer whose mean starts highest."""
    net = make_net(dataset, True, seed=seed)
    probe = net.copy()
    probe.forward(dataset.train.X[:128], training=True)
    unit = norm_layers(probe)[1].mean.argmax()
    for layer in norm_layers(net):
        layer.decay = decay
    watched, batch_means = norm_layers(net)[1], []

    def recording(x: Array, gamma: Array, beta: Array) -> Output:
        batch_means.append(float(x[:, unit].mean()))
        return nn.batchnorm(x, gamma, beta)

    first_accuracy, modes = accuracy_as_one_batch(net, dataset.val), None
    watched.kernel = recording
    optimizer = optim.Momentum(lr, momentum)
    for run in train_steps(net, dataset, optimizer, steps=MODES_STEPS, eval_every=15, seed=seed):
        modes = modes or Modes(run, fresh_accuracy=[first_accuracy])
        modes.batch_means.append(batch_means[-1])
        modes.running_means.append(float(watched.mean[unit]))
        if len(modes.fresh_accuracy) < len(run.history.step):
            modes.fresh_accuracy.append(accuracy_as_one_batch(net, dataset.val))
        yield modes


def gradient_flow(
    dataset: data.Dataset, batchnorm: bool, gain: float, depth: int, seed: int = 0
) -> Array:
    """The spread of the gradient at each hidden layer, over its spread at the last one."""
    net = make_net(dataset, batchnorm, gain, depth, seed)
    stats = analysis.layer_stats(net, dataset.train.X[:128], dataset.train.y[:128])
    return np.array([layer.grad_std for layer in stats]) / stats[-1].grad_std


def in_random_company(value: float, group: int, seed: int = 0) -> Array:
    """What `value` is normalised to in 2,000 groups whose other rows are standard normal."""
    x = np.random.default_rng(seed).standard_normal((group, 2000))
    x[0] = value
    return nn.batchnorm(x, np.ones(2000), np.zeros(2000))[0][0]
