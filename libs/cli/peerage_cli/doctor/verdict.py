"""Sums up the trial of a chat model: whether it is good enough, and what to do if it is not."""

from peerage_cli.doctor.model_check import DROPS_JOKE, KEEPS_FACT, REPLACES_FACT, STRONGER
from peerage_cli.doctor.results import VERDICT, CheckResult, any_failed

# What a note on each of these checks means for memory. Step downs are left out: Peerage works
# around them, and `init` does not meet all those that `doctor` does.
_LIMITS = {
    REPLACES_FACT: "outdated facts may stay in memory",
    DROPS_JOKE: "jokes may be remembered as facts",
    "Cost": "a long conversation may time out",
    "Window": "long prompts may be split or cut",
}


def verdict_on(model: str, trial: list[CheckResult]) -> CheckResult:
    """It never counts as a failure, because one conversation is a small sample."""
    noted = {result.part for result in trial if result.state == "note"}
    limits = [limit for part, limit in _LIMITS.items() if part in noted]
    if any_failed(trial):
        detail = "did not finish the trial, so it may write no notes. Fix what failed above."
    elif KEEPS_FACT in noted or {REPLACES_FACT, DROPS_JOKE} <= noted:
        detail = f"is too weak. Memory may be no better than with no model, or worse. {STRONGER}"
    elif limits:
        detail = f"is usable, with these limits: {'; '.join(limits)}. {_advice(noted)}"
    else:
        return CheckResult(VERDICT, "ok", f"{model} is good. It passed every part of the trial.")
    return CheckResult(VERDICT, "note", f"{model} {detail}")


def _advice(noted: set[str]) -> str:
    if noted & {REPLACES_FACT, DROPS_JOKE}:
        return "If that matters to you, choose a stronger model with `peerage init`."
    return "The notes above say what to change."
