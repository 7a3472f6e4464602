"""Lesson 06: dropout."""
