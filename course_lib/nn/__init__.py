"""Kernels and networks. A kernel returns its output and its backward function."""

from course_lib.nn.activations import elu, leaky_relu, maxout, relu, sigmoid, tanh
from course_lib.nn.batch_norm import BatchNorm, batchnorm
from course_lib.nn.convolution import conv2d, max_pool
from course_lib.nn.dense import linear
from course_lib.nn.init import glorot, he, normal, xavier, zeros
from course_lib.nn.layers import Activation, Layer
from course_lib.nn.losses import l2, softmax, softmax_cross_entropy
from course_lib.nn.masks import Dropout, dropout, plain_dropout
from course_lib.nn.models import cnn, mlp
from course_lib.nn.network import Network
from course_lib.nn.shortcuts import residual
from course_lib.nn.stack import Stack

__all__ = [
    "Activation",
    "BatchNorm",
    "Dropout",
    "Layer",
    "Network",
    "Stack",
    "batchnorm",
    "cnn",
    "conv2d",
    "dropout",
    "elu",
    "glorot",
    "he",
    "l2",
    "leaky_relu",
    "linear",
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
    "tanh",
    "xavier",
    "zeros",
]
