"""Lesson 15: the training clinic."""
