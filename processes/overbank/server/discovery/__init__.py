"""What the server offers: the landing page, the processes' descriptions and OpenAPI."""
