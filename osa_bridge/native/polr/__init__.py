"""Regression for ordered classes: the twin of `polr`, and a penalised form of it."""
