"""Each result with a place, as a pygeoapi collection: a coverage, a map, tiles or features."""
