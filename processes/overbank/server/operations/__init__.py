"""For the operator: health checks, metrics and clean-up."""
