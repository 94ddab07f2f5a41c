"""Finding plugins and running their processes, here or on workers. Knows no HTTP."""
