"""Write tests/reference.npz: what PyTorch, scikit-learn and SciPy compute, for the tests.

Nothing here imports course_lib. Each entry is stored as "group/name", inputs included.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from scipy.optimize import LbfgsInvHessProduct, minimize, rosen, rosen_der, rosen_hess
from sklearn.decomposition import PCA
from sklearn.metrics import r2_score
from sklearn.preprocessing import StandardScaler

TARGET = Path(__file__).parent.parent / "tests" / "reference.npz"
Group = dict[str, torch.Tensor]
Groups = Iterator[tuple[str, Group]]


def conv2d(x: torch.Tensor, W: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    """PyTorch keeps channels first, and the course last."""
    return F.conv2d(x.movedim(3, 1), W.permute(3, 2, 0, 1), b, padding="same").movedim(1, 3)


KERNELS: dict[str, tuple[Callable, list[tuple[int, ...]]]] = {
    "linear": (lambda x, W, b: F.linear(x, W.T, b), [(5, 4), (4, 3), (3,)]),
    "relu": (F.relu, [(5, 4)]),
    "tanh": (torch.tanh, [(5, 4)]),
    "sigmoid": (torch.sigmoid, [(5, 4)]),
    "leaky_relu": (partial(F.leaky_relu, negative_slope=0.2), [(5, 4)]),
    "elu": (partial(F.elu, alpha=1.5), [(5, 4)]),
    "maxout": (partial(F.max_pool1d, kernel_size=3), [(5, 6)]),
    "batchnorm": (lambda x, g, b: F.batch_norm(x, None, None, g, b, True), [(5, 4), (4,), (4,)]),
    "conv2d": (conv2d, [(2, 5, 4, 3), (3, 3, 3, 2), (2,)]),
    "max_pool": (lambda x: F.max_pool2d(x.movedim(3, 1), 2).movedim(1, 3), [(2, 5, 4, 3)]),
    "layernorm": (lambda x, g, b: F.layer_norm(x, (4,), g, b), [(2, 5, 4), (4,), (4,)]),
}
OPTIMIZERS = {
    "SGD": partial(torch.optim.SGD, lr=0.1),
    "Momentum": partial(torch.optim.SGD, lr=0.1, momentum=0.8),
    "Nesterov": partial(torch.optim.SGD, lr=0.1, momentum=0.8, nesterov=True),
    "AdaGrad": partial(torch.optim.Adagrad, lr=0.1, eps=1e-3),
    "RMSProp": partial(torch.optim.RMSprop, lr=0.1, alpha=0.7, eps=1e-3),
    "Adam": partial(torch.optim.Adam, lr=0.1, betas=(0.8, 0.95), eps=1e-3),
    "AdamW": partial(torch.optim.AdamW, lr=0.1, weight_decay=0.3),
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

    weights, targets = torch.tensor([1.0, 5.0, 0.5, 2.0]), 2 * torch.randn(6, 4)
    for name, function, y in [
        ("weighted", partial(F.cross_entropy, weight=weights), labels),
        ("smoothed", partial(F.cross_entropy, label_smoothing=0.2), labels),
        ("both", partial(F.cross_entropy, weight=weights, label_smoothing=0.2), labels),
        ("squared_error", F.mse_loss, targets),
        ("huber", partial(F.huber_loss, delta=1.5), targets),
    ]:
        outputs = random(6, 4)
        loss = function(outputs, y)
        loss.backward()
        yield f"loss_{name}", {"outputs": outputs, "y": y, "loss": loss, "grad": outputs.grad}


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
    """PyTorch's weights have their outputs first, and the course's last."""
    orders = {1: (0,), 2: (1, 0), 4: (2, 3, 1, 0)}
    return torch.cat([t.permute(orders[t.ndim]).flatten() for t in tensors]).detach()


class Apply(torch.nn.Module):
    """A function as a layer. It may use `inner`, whose parameters then count as its own."""

    def __init__(self, function: Callable, inner: torch.nn.Module | None = None) -> None:
        super().__init__()
        self.forward, self.inner = function, inner


def networks() -> Groups:
    linear, relu, norm = torch.nn.Linear, torch.nn.ReLU, torch.nn.BatchNorm1d
    yield "mlp", ten_steps(linear(4, 6), relu(), linear(6, 5), relu(), linear(5, 3))
    yield "batchnorm_mlp", ten_steps(linear(4, 6), norm(6), relu(), linear(6, 3))
    first = linear(4, 6), norm(6), relu()
    branch = torch.nn.Sequential(linear(6, 6), norm(6), relu())
    shortcut = Apply(lambda x: x + 0.1 * branch(x), branch)
    yield "residual_mlp", ten_steps(*first, shortcut, linear(6, 3))
    conv, pool = partial(torch.nn.Conv2d, kernel_size=3, padding=1), torch.nn.MaxPool2d(2)
    pictures = Apply(lambda x: x.reshape(-1, 6, 8, 2).movedim(3, 1))
    rows = Apply(lambda x: x.movedim(1, 3).flatten(1))
    body = conv(2, 3), relu(), pool, conv(3, 4), relu(), pool
    yield "cnn", ten_steps(pictures, *body, rows, linear(8, 3), inputs=96)


def ten_steps(*layers: torch.nn.Module, inputs: int = 4) -> Group:
    """Ten full-batch steps on three classes, with momentum and L2 on the weights."""
    model = torch.nn.Sequential(*layers)
    X, y, params = torch.randn(9, inputs), torch.randint(3, (9,)), list(model.parameters())
    optimizer = torch.optim.SGD(params, lr=0.1, momentum=0.9)
    group, history = {"X": X, "y": y, "start": flat(params)}, []
    for _ in range(10):
        optimizer.zero_grad()
        penalty = sum(0.05 / 2 * p.square().sum() for p in params if p.ndim > 1)
        history.append(F.cross_entropy(model(X), y) + penalty)
        history[-1].backward()
        group.setdefault("first_grad", flat([p.grad for p in params]))
        optimizer.step()
    return group | {"losses": torch.stack(history), "probs": model.eval()(X).softmax(1)}


def nested_regression() -> Groups:
    """Token ids, nested shortcuts and layer norm, under clipped, scheduled and masked AdamW."""
    layers = torch.nn
    inner = layers.Sequential(layers.Linear(6, 6), layers.Tanh())
    outer = layers.Sequential(
        layers.LayerNorm(6), Apply(lambda x: x + 0.5 * inner(x), inner), layers.Linear(6, 6)
    )
    table = layers.Embedding(7, 2)
    shortcut = Apply(lambda x: x + outer(x), outer)
    model = layers.Sequential(table, layers.Flatten(), shortcut, layers.Linear(6, 2))
    X, y, params = torch.randint(7, (9, 3)), torch.randn(9, 2), list(model.parameters())

    def in_our_order() -> torch.Tensor:
        return flat([p.T if p is table.weight else p for p in params])

    decayed = {"params": [p for p in params if p.ndim > 1], "weight_decay": 0.3}
    spared = {"params": [p for p in params if p.ndim == 1], "weight_decay": 0}
    optimizer = torch.optim.AdamW([decayed, spared], lr=0.05)
    plan = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, T_max=10)
    group, history, norms = {"X": X, "y": y, "start": in_our_order()}, [], []
    for _ in range(10):
        optimizer.zero_grad()
        history.append(F.mse_loss(model(X), y))
        history[-1].backward()
        norms.append(layers.utils.clip_grad_norm_(params, 1.5))
        optimizer.step()
        plan.step()
    group |= {"losses": torch.stack(history), "norms": torch.stack(norms), "end": in_our_order()}
    r2 = torch.tensor(r2_score(y, model(X).detach()))
    yield "nested_regression", group | {"outputs": model(X), "r2": r2}


def dropout() -> Groups:
    x, dy = random(5, 4), torch.randn(5, 4)
    y = F.dropout(x, p=0.25)
    y.backward(dy)
    yield "dropout", {"x": x, "y": y, "dy": dy, "dx": x.grad}


def initializers() -> Groups:
    """The spread of a large layer with 300 inputs and 900 outputs."""
    W, init = torch.empty(900, 300), torch.nn.init
    yield (
        "init_std",
        {
            "he": init.kaiming_normal_(W).std(),
            "xavier": init.kaiming_normal_(W, nonlinearity="linear").std(),
            "glorot": init.xavier_normal_(W).std(),
        },
    )


def layer_statistics() -> Groups:
    X, y, W1, W2 = torch.randn(9, 4), torch.randint(3, (9,)), random(4, 6), random(6, 3)
    inputs = X @ W1
    inputs.retain_grad()
    F.cross_entropy(inputs.tanh() @ W2, y).backward()
    found = {"outputs": inputs.tanh(), "grads": inputs.grad, "weight_grad": W1.grad}
    yield "layer_stats", {"X": X, "y": y, "W1": W1, "W2": W2, **found}


def preprocessors() -> Groups:
    """Fitted on a tall and on a wide table, each with a constant column."""
    for name, rows, columns in ("tall", 30, 5), ("wide", 5, 12):
        X, new = torch.randn(rows, columns) * torch.arange(columns) + 0.1, torch.randn(3, columns)
        group = {"X": X, "new": new}
        for key, model in {
            "Center": StandardScaler(with_std=False),
            "Standardize": StandardScaler(),
            "PCA": PCA(3),
            "Whiten": PCA(3, whiten=True),
        }.items():
            group[key] = torch.from_numpy(model.fit(X.numpy()).transform(new.numpy()))
        yield name, group


def schedules() -> Groups:
    """Twelve steps of Adam under each schedule, from a rate of 0.1."""
    plans = torch.optim.lr_scheduler
    makers = {
        "step": partial(plans.StepLR, step_size=4, gamma=0.3),
        "exponential": partial(plans.ExponentialLR, gamma=np.exp(-0.2)),
        "cosine": partial(plans.CosineAnnealingLR, T_max=12, eta_min=0.01),
        "warm_up": lambda o: plans.SequentialLR(
            o, [plans.LinearLR(o, 1 / 4, total_iters=3), plans.CosineAnnealingLR(o, 8)], [4]
        ),
    }
    for name, make in makers.items():
        x, grads = torch.zeros(3, requires_grad=True), torch.randn(12, 3)
        optimizer = torch.optim.Adam([x], lr=0.1)
        plan, rates = make(optimizer), []
        for grad in grads:
            x.grad = grad.clone()
            rates.append(optimizer.param_groups[0]["lr"])
            optimizer.step()
            plan.step()
        yield f"schedule_{name}", {"grads": grads, "rates": torch.tensor(rates), "end": x}


def curvature() -> Groups:
    """A 4-6-3 network's exact Hessian, and SciPy on a 6-D Rosenbrock function."""
    X, y, params = torch.randn(40, 4), torch.randint(3, (40,)), torch.randn(51)
    for name, activation in ("tanh", torch.tanh), ("relu", torch.relu):

        def loss(params: torch.Tensor, activation: Callable = activation) -> torch.Tensor:
            W1, b1, W2, b2 = params.split([24, 6, 18, 3])
            return F.cross_entropy(activation(X @ W1.view(4, 6) + b1) @ W2.view(6, 3) + b2, y)

        H = torch.autograd.functional.hessian(loss, params)
        yield f"hessian_{name}", {"X": X, "y": y, "params": params, "H": H}

    start, found = np.linspace(0.2, 1.6, 6), {}
    for key, method, hess in ("lbfgs", "L-BFGS-B", None), ("newton", "trust-exact", rosen_hess):
        result = minimize(rosen, start, method=method, jac=rosen_der, hess=hess, tol=1e-12)
        found |= {key: result.x, f"{key}_steps": result.nit}
    moves = torch.randn(4, 6).numpy()
    changes = moves @ rosen_hess(np.ones(6))
    changes[-1] *= moves[-1] @ changes[-1] / (changes[-1] @ changes[-1])  # SciPy's first guess is 1
    found |= {"start": start, "moves": moves, "changes": changes}
    found["product"] = LbfgsInvHessProduct(moves, changes).matvec(start)
    yield "scipy", {key: torch.tensor(value) for key, value in found.items()}


def averages() -> Groups:
    """Batch-norm statistics measured afresh, as stochastic weight averaging does."""
    model = torch.nn.Sequential(torch.nn.Linear(4, 6), torch.nn.BatchNorm1d(6), torch.nn.ReLU())
    model.append(torch.nn.Linear(6, 3))
    X = torch.randn(50, 4) * 3 + 1
    torch.optim.swa_utils.update_bn([X], model)
    params = flat(list(model.parameters()))
    yield "update_bn", {"X": X, "params": params, "probs": model.eval()(X).softmax(1)}


SOURCES = [
    schedules,
    curvature,
    averages,
    kernels,
    losses,
    optimizers,
    networks,
    nested_regression,
    dropout,
    initializers,
    layer_statistics,
    preprocessors,
]

if __name__ == "__main__":
    torch.set_default_dtype(torch.float64)
    arrays = {}
    for source in SOURCES:
        torch.manual_seed(0)
        for group, tensors in source():
            arrays |= {f"{group}/{name}": t.detach().numpy() for name, t in tensors.items()}
    np.savez_compressed(TARGET, **arrays)
