"""Write tests/reference.npz: what PyTorch computes, so that the tests need no PyTorch.

Nothing here imports course_lib. Each entry is stored as "group/name", inputs included.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F

TARGET = Path(__file__).parent.parent / "tests" / "reference.npz"
Group = dict[str, torch.Tensor]
Groups = Iterator[tuple[str, Group]]

KERNELS: dict[str, tuple[Callable, list[tuple[int, ...]]]] = {
    "linear": (lambda x, W, b: F.linear(x, W.T, b), [(5, 4), (4, 3), (3,)]),
    "relu": (F.relu, [(5, 4)]),
    "tanh": (torch.tanh, [(5, 4)]),
}
OPTIMIZERS = {
    "SGD": partial(torch.optim.SGD, lr=0.1),
    "Momentum": partial(torch.optim.SGD, lr=0.1, momentum=0.8),
    "Nesterov": partial(torch.optim.SGD, lr=0.1, momentum=0.8, nesterov=True),
    "AdaGrad": partial(torch.optim.Adagrad, lr=0.1, eps=1e-3),
    "RMSProp": partial(torch.optim.RMSprop, lr=0.1, alpha=0.7, eps=1e-3),
    "Adam": partial(torch.optim.Adam, lr=0.1, betas=(0.8, 0.95), eps=1e-3),
}


def random(*shape: int) -> torch.Tensor:
    return torch.randn(shape, requires_grad=True)


def kernels() -> Groups:
    for name, (function, shapes) in KERNELS.items():
        inputs = [random(*shape) for shape in shapes]
        y = function(*inputs)
        dy = torch.randn(y.shape)
        y.backward(dy)
        group = {"y": y, "dy": dy}
        for i, tensor in enumerate(inputs):
            group |= {f"input{i}": tensor, f"grad{i}": tensor.grad}
        yield name, group


def losses() -> Groups:
    logits, labels = random(6, 4), torch.randint(4, (6,))
    loss = F.cross_entropy(logits, labels)
    loss.backward()
    yield "cross_entropy", {"logits": logits, "labels": labels, "loss": loss, "grad": logits.grad}


def optimizers() -> Groups:
    for name, make in OPTIMIZERS.items():
        x, grads = random(5), torch.randn(12, 5)
        optimizer, visited = make([x]), [x.detach().clone()]
        for grad in grads:
            x.grad = grad.clone()
            optimizer.step()
            visited.append(x.detach().clone())
        yield name, {"grads": grads, "visited": torch.stack(visited)}


def flat(tensors: list[torch.Tensor]) -> torch.Tensor:
    """PyTorch stores a linear layer's weights as (outputs, inputs); the course, transposed."""
    return torch.cat([(t.T if t.ndim == 2 else t).flatten() for t in tensors]).detach()


def networks() -> Groups:
    """Ten full-batch steps of a 4-6-5-3 network, with momentum and L2 on the weights."""
    linear, relu = torch.nn.Linear, torch.nn.ReLU
    model = torch.nn.Sequential(linear(4, 6), relu(), linear(6, 5), relu(), linear(5, 3))
    X, y, params = torch.randn(9, 4), torch.randint(3, (9,)), list(model.parameters())
    optimizer = torch.optim.SGD(params, lr=0.1, momentum=0.9)
    group, history = {"X": X, "y": y, "start": flat(params)}, []
    for _ in range(10):
        optimizer.zero_grad()
        penalty = sum(0.05 / 2 * p.square().sum() for p in params if p.ndim == 2)
        history.append(F.cross_entropy(model(X), y) + penalty)
        history[-1].backward()
        group.setdefault("first_grad", flat([p.grad for p in params]))
        optimizer.step()
    yield "mlp", group | {"losses": torch.stack(history), "probs": model(X).softmax(1)}


if __name__ == "__main__":
    torch.set_default_dtype(torch.float64)
    arrays = {}
    for source in kernels, losses, optimizers, networks:
        torch.manual_seed(0)
        for group, tensors in source():
            arrays |= {f"{group}/{name}": t.detach().numpy() for name, t in tensors.items()}
    np.savez_compressed(TARGET, **arrays)
