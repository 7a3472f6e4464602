"""Lesson 01: activation functions."""
