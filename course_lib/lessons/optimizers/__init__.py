"""Lesson 05: optimizers."""
