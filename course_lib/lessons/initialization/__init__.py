"""Lesson 03: initialization."""
