"""Decides which project a turn is about, when neither the caller nor the session says."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from peerage_store.statements import Row

# With no project named, one is chosen if its best notes bear on the turn at least this much on
# average, and this many times as much as the next project's.
COMPARED_NOTES = 2
LEAST_RELEVANCE = 0.45
LEAD = 1.25


def project_in(turn: str, hits: Sequence[Row], relevance: Mapping[int, float]) -> str:
    """Returns the turn's project, or "" if it is about none or about several."""
    projects = {row["project"].casefold(): row["project"] for row in hits if row["project"]}
    if not projects:
        return ""
    lowered = turn.casefold()
    if named := [project for key, project in projects.items() if _names(lowered, key)]:
        # "kelp-web" also names "kelp".
        longest = max(named, key=len)
        return longest if all(_names(longest.casefold(), n.casefold()) for n in named) else ""
    scores: dict[str, list[float]] = defaultdict(list)
    for row in hits:
        for key in projects.keys() & _topics(row):
            scores[key].append(relevance[row["id"]])
    means = [(sum(sorted(own)[-COMPARED_NOTES:]) / COMPARED_NOTES, k) for k, own in scores.items()]
    *_, (second, _), (first, best) = (0.0, ""), (0.0, ""), *sorted(means)
    return projects[best] if first >= max(LEAST_RELEVANCE, LEAD * second) else ""


def belongs_to(row: Row, project: str) -> bool:
    return bool(project) and _key(project) in map(_key, _topics(row))


def is_of_another(row: Row, project: str) -> bool:
    return bool(project) and _key(row["project"]) not in ("", _key(project))


def _key(project: str) -> str:
    """Normalizes a name, so that "Kelp-Cast" and "kelpcast" are one project."""
    return re.sub(r"[-_ ]", "", project.casefold())


def _topics(row: Row) -> set[str]:
    return {name.casefold() for name in ([row["project"]] if row["project"] else row["entities"])}


def _names(text: str, project: str) -> bool:
    # ASCII bounds, so that a name is found in a script that has no spaces.
    return bool(re.search(rf"(?<![a-z0-9]){re.escape(project)}(?![a-z0-9])", text))
