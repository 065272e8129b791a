"""The clusterings and explorations of a study, which use every subject at once."""
