"""Finds the inferences to retract or restore along with their premises."""

from peerage_store.statements import Connection, Row, Statements

SQL = Statements(__package__, "inferences")


async def inferred_from(tx: Connection, heads: list[int]) -> set[int]:
    return {reason["head"] for reason in await SQL.reasons.rows(tx, heads=heads)}


async def retracted_with(tx: Connection, heads: list[int]) -> set[int]:
    """The inferences that have no support left once these beliefs are retracted."""
    reasons = await SQL.reasons.rows(tx, heads=heads)
    doubted = {reason["head"] for reason in reasons if not reason["retracted"]}
    return doubted - _supported(doubted, reasons, _lost(reasons) | set(heads))


async def restored_with(tx: Connection, heads: list[int]) -> set[int]:
    """The inferences that were retracted only because these beliefs were."""
    reasons = await SQL.reasons.rows(tx, heads=heads)
    fallen = {reason["head"] for reason in reasons if reason["fell_with_one"]}
    return _supported(fallen, reasons, _lost(reasons) - set(heads) - fallen)


def _lost(reasons: list[Row]) -> set[int]:
    return {premise for reason in reasons for premise in reason["lost"]}


def _supported(doubted: set[int], reasons: list[Row], lost: set[int]) -> set[int]:
    """The inferences that still have valid premises. Two cannot support each other."""
    left = set(doubted)
    while found := {
        reason["head"]
        for reason in reasons
        if reason["head"] in left
        and left.isdisjoint(reason["premises"])
        and lost.isdisjoint(reason["premises"])
    }:
        left -= found
    return doubted - left
