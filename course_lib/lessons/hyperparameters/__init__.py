"""Lesson 09: searching for hyperparameters."""
