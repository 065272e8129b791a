"""The registry of methods, and all that is learned from training rows."""
