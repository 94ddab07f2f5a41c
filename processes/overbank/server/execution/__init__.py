"""From an execute request, with its uploads and links, to a job."""
