"""The twins of glmnet and cv.glmnet."""
