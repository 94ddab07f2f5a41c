"""The Prometheus metrics."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector


class Metrics:
    """The gauges cover the whole deployment. The other metrics cover this server process."""

    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "overbank_requests", "Requests answered", ["route", "status"], registry=registry
        )
        self.latency = Histogram(
            "overbank_request_seconds", "Time to begin an answer", ["route"], registry=registry
        )
        self.attempts = Histogram(
            "overbank_attempt_seconds",
            "Time that each attempt at a job took",
            buckets=(0.1, 1, 5, 15, 60, 300, 900, 3600, 4 * 3600),
            registry=registry,
        )
        self.jobs = Gauge("overbank_jobs", "Jobs on record", ["status"], registry=registry)
        self.waiting = Gauge(
            "overbank_oldest_waiting_seconds", "Age of the oldest accepted job", registry=registry
        )
        self.workers = Gauge(
            "overbank_workers",
            "Threads of the cluster's workers, or with no cluster, this server's job processes",
            registry=registry,
        )
