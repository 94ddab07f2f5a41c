"""OGC API - Processes: our Starlette app, with pygeoapi inside it."""
