"""Fills a structured summary without a model, by filing sentences under its headings."""

import re

from peerage_deriver.excerpts.selection import excerpts_in
from peerage_deriver.sessions import tool_lines
from peerage_deriver.sessions.own_words import own_sentences, work_log_lines
from peerage_deriver.sessions.turns import MessageKind, Turn
from peerage_deriver.summaries.outlines import MOST_LINES, SECTIONS, Outline
from peerage_domain.memory import Kind
from peerage_domain.text.words import content_words, one_line

_LINE_CHARS = 300
_FILE = re.compile(
    r"(?<![\w./:@~-])[\w./~-]{0,200}\w\.(?:py|pyi|[jt]sx?|go|rs|java|kt|rb|php|cpp|cs|swift|sql|sh"
    r"|proto|md|rst|txt|json|ya?ml|toml|ini|cfg|csv|html|css|xml|tf|ipynb|pdf|docx|xlsx)\b"
)
_NOT_A_FILE = re.compile(r"(?:node|next|vue|react|express|three|d3|chart)\.js", re.I)
_SECTION_PATTERNS = {
    section: re.compile(pattern, re.I | re.X)
    for section, pattern in {
        "goal": r"""\b(?:goal|objective|task|aim)(?:\sis|:) | \b(?:i|we)\s(?:want|need)\sto\b
            | \bhelp\sme\b""",
        "next_steps": r"""^(?:next|then|todo|to\sdo|after\sthat)\b | \bnext\ssteps?\b
            | \b(?:still\s(?:needs?|have)\sto|remains\sto|left\sto\sdo)\b
            | \b(?:i|we)(?:['’]ll|\swill)\s(?!use\b|go\swith\b)""",
        "decisions": r"""\b(?:decided|decision|agreed|chose|settled\son|go(?:ing)?\swith)\b
            | \b(?:let['’]s|we['’]ll|we\swill)\suse\b""",
        "constraints": r"""\b(?:must|has\sto|have\sto|required|not\sallowed)\b
            | ^(?:do\snot|don['’]t)\b""",
        "done": r"""(?:^|\b(?:i|we)(?:['’]ve|\shave)?\s(?:just\s|also\s)?)
            (?:added|fixed|wrote|written|created|updated|removed|deleted|renamed|moved|merged|ran
            |implemented|finished|completed|deployed|migrated|installed|refactored|built|resolved)\b
            | \b(?:is|are)\s(?:now\s)?(?:done|fixed|resolved|merged|finished|unblocked)\b
            | \bnow\s(?:pass(?:es)?|works?)\b""",
        "blockers": r"""\b(?:blocked|blocker|stuck|waiting\s(?:on|for)|fail(?:s|ed|ing)|broken
            |cannot|can['’]t|denied|times\sout)\b""",
        "current_state": r"\b(?:currently|right\snow|so\sfar|in\sprogress|working\son)\b | \d\s?%",
    }.items()
}


def extended(outline: Outline, turns: list[Turn], ignore_patterns: tuple[str, ...]) -> Outline:
    """Files the turns' own sentences under the headings, with no model."""
    result = {name: list(outline.get(name, ())) for name in SECTIONS}
    asker, question = None, ""
    for turn in turns:
        if turn.kind is not MessageKind.TEXT:
            activity = tool_lines.for_extractive_summary(turn, ignore_patterns)
            result["done"] += activity
            result["files"] += _files_in(activity)
            continue
        spoken = [one_line(s.text) for s in own_sentences(turn.content, ignore_patterns)]
        notes = work_log_lines(turn.content, ignore_patterns)
        told = [text for text in spoken if not text.endswith(("?", "？"))]
        answer = told[0] if question and told and turn.author != asker else ""
        if answer:
            result["resolved_questions"].append(f"{question} {_line(turn, answer)}")
        if spoken:
            asks = spoken[-1] not in told
            asker, question = turn.author, _line(turn, spoken[-1]) if asks else ""
        _file_turn(result, turn, spoken, answer, ignore_patterns)
        result["done"] += [note[:_LINE_CHARS] for note in notes]
        result["files"] += _files_in([*spoken, *notes])
    return {name: items[-MOST_LINES.get(name, len(items)) :] for name, items in result.items()}


def _files_in(lines: list[str]) -> list[str]:
    return [path for path in _FILE.findall(" ".join(lines)) if not _NOT_A_FILE.fullmatch(path)]


def _file_turn(
    outline: Outline, turn: Turn, spoken: list[str], answer: str, ignore_patterns: tuple[str, ...]
) -> None:
    kinds = {one_line(t.text): t.kind for t in excerpts_in(turn.content, ignore_patterns)}
    for text in spoken:
        section = _section_of(text, kinds.get(text))
        if text == answer and section == "critical_context":
            continue  # It is filed with its question.
        if not outline["goal"] and section in ("", "critical_context") and len(text.encode()) > 25:
            section = "goal"
        if section == "done":
            _close(outline, text)
        if section:
            outline[section].append(_line(turn, text))


def _section_of(text: str, kind: Kind | None) -> str:
    if kind in (Kind.DIRECTIVE, Kind.LESSON):
        return "constraints"
    if text.endswith(("?", "？")):
        return ""
    matched = next(
        (section for section, rule in _SECTION_PATTERNS.items() if rule.search(text)), ""
    )
    return matched or ("critical_context" if kind else "")


def _close(outline: Outline, done: str) -> None:
    """Drops the blockers and next steps that this sentence reports as done."""
    words = content_words(done)
    for name in ("blockers", "next_steps"):
        recent = outline[name][-MOST_LINES[name] :]
        outline[name] = [line for line in recent if not _covers(words, line.partition(": ")[2])]


def _covers(words: set[str], text: str) -> bool:
    wanted = content_words(text)
    return len(words & wanted) >= max(2, len(wanted) / 2)


def _line(turn: Turn, text: str) -> str:
    clipped = text if len(text) <= _LINE_CHARS else f"{text[:_LINE_CHARS]}…"
    return f"{turn.author_name}: {clipped}"
