"""Prints how the sentences in `held_out`, which the scorer is not trained on, are kept."""

from collections import defaultdict

from train import examples

from peerage_deriver.excerpts.selection import excerpts_in
from peerage_domain.memory import Importance
from peerage_models.scorer.classifier import Label


def main() -> None:
    results: defaultdict[tuple[str, str], list[bool]] = defaultdict(list)
    for example in examples("held_out"):
        told, language = excerpts_in(example.text), example.language
        if example.label in (Label.ASK, Label.CHAT, Label.UNREAL):
            results[language, "rightly dropped"].append(not told)
            continue
        results[language, "rightly kept"].append(bool(told))
        if example.label in (Label.VITAL, Label.DIRECTIVE):
            at_hand = any(excerpt.importance is Importance.VITAL for excerpt in told)
            results[language, "rightly in every context"].append(at_hand)
    for (language, measure), hits in results.items():
        print(f"{language:8} {measure:25} {sum(hits)} of {len(hits)}")


if __name__ == "__main__":
    main()
