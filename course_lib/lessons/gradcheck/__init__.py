"""Lesson 07: gradient checks."""
