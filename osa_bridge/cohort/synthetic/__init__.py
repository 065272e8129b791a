"""A synthetic cohort with the shape and the untidiness of the paper's private one."""
