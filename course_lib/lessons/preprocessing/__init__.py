"""Lesson 02: preprocessing the inputs."""
