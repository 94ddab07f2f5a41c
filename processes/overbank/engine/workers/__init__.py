"""Running jobs on Dask workers.

The server's `dispatcher` gives each call of a job's plan to a worker. There a `supervisor` hands it
to a `child` process, which it can measure and kill without harm to the worker or to other jobs.
"""
