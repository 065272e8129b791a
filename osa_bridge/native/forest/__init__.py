"""randomForest's twin, and MissForest on the same trees."""
