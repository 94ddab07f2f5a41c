"""Finding plugins and running their processes, locally or on workers. It does not use HTTP."""
