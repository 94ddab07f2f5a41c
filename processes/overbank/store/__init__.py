"""Results and uploads, each under a hash of what it is."""
