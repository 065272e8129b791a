"""A points score: a few inputs, each with one condition and a few whole points."""
