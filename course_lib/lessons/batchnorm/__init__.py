"""Lesson 08: batch normalization."""
