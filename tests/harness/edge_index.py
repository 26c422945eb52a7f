"""Reads the embedded index from the disk."""

import qdrant_edge as edge


def indexed_keys(folder):
    shard = edge.EdgeShard.load(str(folder))
    points, _ = shard.scroll(edge.ScrollRequest(limit=100_000, with_payload=True))
    keys = {point.payload["key"] for point in points if "key" in point.payload}
    shard.close()
    return keys
