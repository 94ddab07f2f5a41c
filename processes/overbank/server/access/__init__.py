"""Who may do what: tokens, origins, rate limits and sharing."""
