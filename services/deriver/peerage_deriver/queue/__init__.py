"""The RPCs and gauges of the work queue. The queue itself is `peerage_queue`."""
