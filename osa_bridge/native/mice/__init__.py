"""mice's twin."""
