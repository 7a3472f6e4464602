"""Exercises: checking an answer by what it does, and saying what is wrong with it."""
