"""What every layer shares: data types, declarations, errors and grids. It runs no process."""
