"""Lesson 11: curvature."""
