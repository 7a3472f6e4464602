"""What tests/lessons/test_every_exercise.py needs to know of this lesson."""
