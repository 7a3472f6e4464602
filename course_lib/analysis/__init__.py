"""Tools for looking at losses and networks."""
