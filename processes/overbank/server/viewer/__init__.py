"""What the page of a job asks for: its map, the places on it, and its tables."""
