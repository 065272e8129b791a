"""The Bayesian network classifiers, apart from what an engine computes."""
