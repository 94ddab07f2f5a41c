"""Jobs once they exist: their status, results, bundles and callbacks."""
