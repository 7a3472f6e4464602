"""Kernels and networks. A kernel returns its output and its backward function."""

from course_lib.nn.activations import relu, tanh
from course_lib.nn.init import he
from course_lib.nn.layers import Layer
from course_lib.nn.linear import linear
from course_lib.nn.losses import l2, softmax, softmax_cross_entropy
from course_lib.nn.models import mlp
from course_lib.nn.network import Network

__all__ = [
    "Layer",
    "Network",
    "he",
    "l2",
    "linear",
    "mlp",
    "relu",
    "softmax",
    "softmax_cross_entropy",
    "tanh",
]
