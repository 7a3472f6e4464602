"""Kernels and networks. A kernel returns its output and its backward function."""

from course_lib.nn.activations import elu, leaky_relu, maxout, relu, sigmoid, tanh
from course_lib.nn.convolution import conv2d, max_pool
from course_lib.nn.dense import linear
from course_lib.nn.init import glorot, he, normal, xavier, zeros
from course_lib.nn.layers import Activation, Layer
from course_lib.nn.losses import (
    cross_entropy,
    huber,
    l2,
    log_softmax,
    softmax,
    softmax_cross_entropy,
    squared_error,
)
from course_lib.nn.masks import Dropout, dropout, plain_dropout
from course_lib.nn.model import Model
from course_lib.nn.models import cnn, mlp
from course_lib.nn.nesting import Residual, Sequential, residual
from course_lib.nn.network import Network
from course_lib.nn.normalization import BatchNorm, LayerNorm, batchnorm, layernorm
from course_lib.nn.stack import Stack

__all__ = [
    "Activation",
    "BatchNorm",
    "Dropout",
    "Layer",
    "LayerNorm",
    "Model",
    "Network",
    "Residual",
    "Sequential",
    "Stack",
    "batchnorm",
    "cnn",
    "conv2d",
    "cross_entropy",
    "dropout",
    "elu",
    "glorot",
    "he",
    "huber",
    "l2",
    "layernorm",
    "leaky_relu",
    "linear",
    "log_softmax",
    "max_pool",
    "maxout",
    "mlp",
    "normal",
    "plain_dropout",
    "relu",
    "residual",
    "sigmoid",
    "softmax",
    "softmax_cross_entropy",
    "squared_error",
    "tanh",
    "xavier",
    "zeros",
]
