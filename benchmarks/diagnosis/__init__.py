"""How often `diagnose` names a fault planted in a run on real data, and spares a sound run.

Run it with `python -m benchmarks.diagnosis`. `truth.py` says what counts as sick and as sound;
no case depends on what `diagnose` says.
"""

from benchmarks.diagnosis.parts import CAUSES, PARTS, Case, cases

__all__ = ["CAUSES", "PARTS", "Case", "cases"]
