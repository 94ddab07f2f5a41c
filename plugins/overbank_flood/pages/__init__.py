"""Reports: self-contained HTML pages, with their maps and charts inside them."""
