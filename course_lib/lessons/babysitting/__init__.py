"""Lesson 04: babysitting a training run."""
