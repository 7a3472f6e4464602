"""Lesson 10: learning-rate schedules."""
