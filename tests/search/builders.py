"""Functions that other processes must be able to import."""

import os

from course_lib import nn, optim


def build(lr, l2=0.0):
    return nn.mlp([2, 16, 2], keep_prob=0.9, l2=l2), optim.Momentum(lr)


def deadly(lr, l2):
    if l2 > 0.017:
        os._exit(1)
    return build(lr, l2)


def fussy(lr, l2):
    if l2 > 0.01:
        raise RuntimeError("too much")
    return build(lr, l2)
