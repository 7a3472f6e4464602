"""Each lesson's experiments (which draw nothing), labs and exercises."""
