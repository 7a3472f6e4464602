"""Labs: controls, a computation, and a picture that redraws only what moves."""
