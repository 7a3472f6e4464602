"""Lesson 12: batch size."""
