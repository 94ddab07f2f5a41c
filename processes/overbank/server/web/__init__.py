"""What every endpoint needs: parsing requests, errors, pages, files and outgoing requests."""
