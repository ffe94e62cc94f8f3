"""Lines, circles, ellipses and corners with their errors, and the gauges on them."""
