"""Lesson 14: ensembles and averaged weights."""
