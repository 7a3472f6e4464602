"""Handing the lessons out, and grading them."""
