"""The Palmer penguins (Horst, Hill and Gorman): a real table, with text and empty cells."""

from pathlib import Path

PENGUINS_CSV = Path(__file__).parent / "bundled" / "penguins.csv"
