"""Lesson 13: model bias, optimization failure or overfitting."""
