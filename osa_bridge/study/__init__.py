"""What runs, in what order: the plan of a study, `run`, `predict` and `validate`."""
