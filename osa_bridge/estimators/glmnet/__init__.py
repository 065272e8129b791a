"""The elastic net of glmnet, apart from what an engine computes."""
