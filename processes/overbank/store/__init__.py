"""The store, which keeps each result and upload under a hash of its inputs or its content."""
