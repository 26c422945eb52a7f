"""Which inferences fall with a retracted belief, and which come back with a restored one."""

from peerage_store.statements import Connection, Row, Statements

SQL = Statements(__package__, "inferences")


async def inferred_from(tx: Connection, heads: list[int]) -> set[int]:
    return {reason["head"] for reason in await SQL.reasons.rows(tx, heads=heads)}


async def falling_with(tx: Connection, heads: list[int]) -> set[int]:
    """Those that have no other support."""
    reasons = await SQL.reasons.rows(tx, heads=heads)
    doubted = {reason["head"] for reason in reasons if not reason["retracted"]}
    return doubted - _supported(doubted, reasons, _lost(reasons) | set(heads))


async def rising_with(tx: Connection, heads: list[int]) -> set[int]:
    """Those that fell with a premise, and not for their own sake."""
    reasons = await SQL.reasons.rows(tx, heads=heads)
    fallen = {reason["head"] for reason in reasons if reason["fell_with_one"]}
    return _supported(fallen, reasons, _lost(reasons) - set(heads) - fallen)


def _lost(reasons: list[Row]) -> set[int]:
    return {premise for reason in reasons for premise in reason["lost"]}


def _supported(doubted: set[int], reasons: list[Row], lost: set[int]) -> set[int]:
    """Built from the ground up, so that two inferences cannot hold each other up."""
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
