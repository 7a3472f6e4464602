"""Looking over a list of layers, those inside others included."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from course_lib.nn.layers import Layer


def walk(layers: Sequence[Layer]) -> Iterator[Layer]:
    """Each layer, followed by those inside it."""
    for layer in layers:
        yield layer
        yield from walk(layer.parts)


def outline(layers: Sequence[Layer], within: str = "") -> Iterator[str]:
    """A line for each layer, with its place and settings."""
    for layer in layers:
        if (settings := layer.settings()) is not None:
            listed = ", ".join(f"{name}={value}" for name, value in settings.items())
            yield f"{within}{layer.name}({listed})"
        yield from outline(layer.parts, f"{within}{layer.name}/")


def ask_for_dx(layers: Sequence[Layer]) -> None:
    """A layer that was first in another network skips its dx. After parameters, it may not."""
    follows_parameters = False
    for layer in (layer for layer in walk(layers) if not layer.parts):
        kernel = getattr(layer, "kernel", None)
        if follows_parameters and isinstance(kernel, partial) and "need_dx" in kernel.keywords:
            layer.kernel = partial(kernel, need_dx=True)
        follows_parameters |= bool(layer.initial)


def require_layers(layers: Sequence[Layer]) -> None:
    for layer in layers:
        if not isinstance(layer, Layer):
            raise TypeError(
                f"expected layers, but one is {layer!r}. Wrap a kernel in nn.Layer(name, kernel), "
                "and a list in nn.Sequential(name, layers)"
            )
    names = Counter(layer.name for layer in walk(layers))
    if repeated := [name for name, count in names.items() if count > 1]:
        raise ValueError(f"each layer needs a name of its own, but several are named {repeated}")
