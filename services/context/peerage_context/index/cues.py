"""The dense points of a conclusion that has cues: its wording, each cue, and a blend of them all.

A search reads one point for each conclusion, the blend if there is one, and then the other points
of the nearest few. So cues add little to its time, however many conclusions there are.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from peerage_context.embedders.embedder import Vector
from peerage_context.index.store import MAX_CHUNKS, Point

# A conclusion belongs to no session, so its points use that indexed field to say what they stand
# for. A conclusion with no cues has plain points, like all those of version 0.1.0.
PLAIN, WORDING, CUE, BLEND = range(4)
WORDINGS = PLAIN, WORDING
ONE_EACH = PLAIN, BLEND
MAX_CUES = 8


def blends_of(points: Sequence[Point], cued: set[int]) -> Iterator[Point]:
    """For the conclusions whose keys are `cued`. The wording counts as much as all the cues."""
    for key, group in groupby(points, lambda point: point.address.key):
        if key in cued:
            own = list(group)
            parts = ([p.vector for p in own if p.address.session == f] for f in (WORDING, CUE))
            blend = sum(_unit(np.sum(np.array(vectors), axis=0)) for vectors in parts if vectors)
            address = own[0].address._replace(session=BLEND)
            yield Point(key * MAX_CHUNKS + len(own), _unit(blend), own[0].workspace, address)


def _unit(vector: Any) -> Vector:
    return np.asarray(vector / (np.linalg.norm(vector) or 1), np.float32)
