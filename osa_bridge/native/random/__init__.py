"""R's random stream and its variates."""
