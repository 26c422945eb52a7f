"""Finds unfenced code, logs, and text that is quoted or pasted."""

import re
from collections.abc import Iterator

_MACHINE_LINE = re.compile(
    r"""[ \t]*(?:
      > | \$\ | \|.*\| | \#!/ | // | /\* | @@\ | \+\+\+\  | diff\ --git
    | </?[a-zA-Z][\w-]*[ >].*>\s*$
    | \[?\d{4}-\d\d-\d\d[T ]\d\d:\d\d | \[?\d\d:\d\d:\d\d | \[\d\d?:\d\d[^\]]{0,20}\]\ \w+:
    | \[?(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|FAILED|PASSED)\b | npm\ (?:ERR|WARN)
    | (?:error|warning|fatal|panic)(?:\[\w+\])?:\  | [\w.]+(?:Error|Exception):
    | Traceback\ \( | File\ " | at\ [\w.$<>]+\ ?\( | [\w./-]+:\d+:
    | (?:def|fn|func|function)\ \w+\( | class\ \w+\ ?[:({] | import\ [\w.]+\s*$ | \#include
    | from\ [\w.]+\ import\ | (?:const|let|var)\ \w+\ ?[=:] | for\ \w+\ in\ \S+:\s*$
    | (?:SELECT|INSERT|UPDATE|DELETE|CREATE|ALTER)\ | [\w.\[\]]+\ ?[-+:]?=\ ?\S | [\w.]+\(.*\);?\s*$
    | "[\w -]+":\ | [{\[]\s*["{] | (?:User|Assistant|Human|AI|Customer|Agent|Speaker\ \d):\ )""",
    re.X,
)
_CODE_ENDING = ("{", "}", ");", "];")
_INDENTED = re.compile(r"(?: {4}|\t)\s*(?![-*•]\s|\d+[.)]\s)\S")
_LINE = re.compile(r"[^\n]+")

_QUOTATION = re.compile(
    r'''"""(?:[^"]|"(?!""))*(?:"""|\Z) | (?<![\w"])"(?=\S)[^"]{1,5000}"
    | “[^“”]+” | „[^„“”]+[“”] | «[^«»]+» | 「[^「」]+」 | 『[^『』]+』
    | (?<=[:,]\ )['‘](?:[^'‘’\n]|(?<=\w)['’](?=\w)){1,2000}['’] | (?<=:\ )["“][^"“”]+\Z''',
    re.X,
)
_SPEECH = re.compile(r"\b(?:i|my|we|our|always|never|je|ich|yo|eu|я)\b|[我私僕]|[.!?。]\s", re.I)
_NAMING = re.compile(r"\b(?:called|named|titled|is|read(?:ing)?|watch(?:ed|ing)|book|song|film) $")
_TITLE_CHARS = 60
_LONG_TITLE_CHARS = 140

_WORK_ON_TEXT = re.compile(
    r"""\b(?:proof-?read|translate|rewrite|rephrase|paraphrase|summari[sz]e|edit|polish|shorten
    |correct|improve|critique|analy[sz]e|classify|reply\ to|respond\ to|fix\ the\ grammar
    |(?:check|review|fix|read|continue|grade)\ (?:this|these|the\ following)
    |tradu\w+|corrig\w+|resum[ea]|résume|übersetze|korrigiere|переведи|исправь
    |wrote|writes|said|says|sent\ (?:me|us)|(?:got|received|found)\ this
    |(?:this|the\ following|here(?:['’]s|\ is)\ (?:the|an?|my|his|her|their))
        \ (?:\w+\ )?
        (?:e-?mail|letter|text|message|article|essay|post|review|story|poem|draft|paragraph
        |passage|transcript|excerpt|lyrics|script|tweet|log|output))\b
    |翻译|润色|校对|总结|翻訳|添削|要約|번역""",
    re.I | re.X,
)
_HANDOVER = re.compile(r":(?=\s)|：|[.?](?=[ \t]*\r?\n\s*\n)")
_ASKED_AT_THE_END = re.compile(
    r"\b(?:proofread|translate|rewrite|summari[sz]e|edit|fix)\b.{0,30}\b(?:the|text) above\b",
    re.I,
)
_REPORTING = re.compile(r"\b(?:said|says|wrote|writes)\b", re.I)
_OWN_DOING = re.compile(r"\b(?:i|we|i['’]m|to)(?: \w+ly)? $", re.I)
_LETTER = re.compile(
    r"^(?:Dear [^\n]{1,60}[,:]\s*$|From: [^\n]+\n(?:To|Sent|Date|Subject): |Subject: "
    r"|-{2,20} ?(?:Forwarded|Original) [Mm]essage|Begin forwarded message|On [^\n]{5,120} wrote:)",
    re.M,
)
_ROLE_PLAY = re.compile(
    r"\b(?:let['’]s (?:role-?play|pretend)|for this role-?play|in this (?:story|scenario),)", re.I
)


def pasted_spans(content: str) -> list[tuple[int, int]]:
    spans = [*_machine_lines(content), *_quotations(content)]
    if (start := _start_of_paste(content)) is not None:
        spans.append((start, _end_of_paste(content, start)))
    return spans


def _machine_lines(content: str) -> Iterator[tuple[int, int]]:
    """Indentation alone marks a line only after one that is code already."""
    after_code = False
    for line in _LINE.finditer(content):
        text = line[0].rstrip()
        after_code = bool(
            _MACHINE_LINE.match(text[:300])
            or text.endswith(_CODE_ENDING)
            or (after_code and _INDENTED.match(text))
        )
        if after_code:
            yield line.span()


def _quotations(content: str) -> Iterator[tuple[int, int]]:
    """A title or a term in quotation marks stays part of its sentence."""
    for found in _QUOTATION.finditer(content):
        before = content[max(0, found.start() - 12) : found.start()]
        most = _LONG_TITLE_CHARS if _is_in_title_case(found[0]) else _TITLE_CHARS
        if len(found[0]) > most or (
            _SPEECH.search(found[0]) and not _NAMING.search(before) and not found[0].istitle()
        ):
            yield found.span()


def _is_in_title_case(quotation: str) -> bool:
    words = re.findall(r"[^\W\d_]{4,}", quotation[:_LONG_TITLE_CHARS])
    return bool(words) and all(word[0].isupper() for word in words) and not quotation.isupper()


def _start_of_paste(content: str) -> int | None:
    if _ASKED_AT_THE_END.search(content[-200:]):
        return 0
    starts = [found.start() for rule in (_LETTER, _ROLE_PLAY) if (found := rule.search(content))]
    at = 0
    for handover in _HANDOVER.finditer(content):
        lead = content[max(at, handover.start() - 120) : handover.start()]
        at = handover.end()
        if _hands_over(re.split(r"[.!?]\s|\n", lead)[-1], colon=handover[0] in ":："):
            starts.append(at)
            break
    return min(starts, default=None)


def _hands_over(lead: str, *, colon: bool) -> bool:
    cue = _WORK_ON_TEXT.search(lead)
    if cue is None or (_OWN_DOING.search(lead[: cue.start()]) and "this" not in lead):
        return False
    return colon or (
        bool(re.search(r"\b(?:this|following|below)\b", lead)) and not _REPORTING.search(lead)
    )


def _end_of_paste(content: str, start: int) -> int:
    """Its closing quotation mark or, as nothing else shows where it ends, the message's end."""
    opening = len(content) - len(content[start:].lstrip())
    quoted = _QUOTATION.match(content, opening)
    return quoted.end() if quoted else len(content)
