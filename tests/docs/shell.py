"""Splits a shell sample into commands, and says which of them a test can run."""

import re
import shlex
from dataclasses import dataclass
from itertools import dropwhile, groupby

# These only call the server. The others start one, download, or change the user's settings.
CLIENT_COMMANDS = {
    *("add", "upload", "brief", "ask", "search", "context", "show", "entities"),
    *("explain", "correct", "undo", "forget", "rederive"),
    *("status", "usage", "reindex", "import", "export"),
}
KEY_COMMANDS = {"admin", "create", "list", "revoke"}
TEXT_TOOLS = {"cat", "echo", "grep", "head", "jq", "printf", "tail"}
# Any other variable of Peerage's could point a client away from the test's server.
CLIENT_VARIABLES = {"PEERAGE_API_KEY", "PEERAGE_WORKSPACE"}

_ASSIGNMENT = re.compile(r"export$|\w+=")
_HERE_DOCUMENT = re.compile(r"<<-?\s*['\"]?(\w+)")
_PLACEHOLDER = re.compile(r"[A-Z][A-Z_]+|.*\.\.\.|<.*>")
_SERVER = re.compile(r"(http://)?(127\.0\.0\.1|localhost):(8000|50051)")
_SEPARATORS = {"|", "||", "&", "&&", ";", "(", ")"}


@dataclass(frozen=True)
class Command:
    text: str

    @property
    def calls(self):
        """Each program with its arguments, across pipes, lists and `$(...)`."""
        words = _words(self.text)
        parts = (part for is_gap, part in groupby(words, _SEPARATORS.__contains__) if not is_gap)
        calls = [_without_redirections(dropwhile(_ASSIGNMENT.match, part)) for part in parts]
        quoted = [inner for word in words for inner in re.findall(r"\$\((.*)\)", word)]
        return [*filter(None, calls), *(call for text in quoted for call in Command(text).calls)]

    def can_run(self, *, has_keys=False):
        assigned = re.findall(r"\b(PEERAGE_\w+)=", self.text)
        return (
            bool(self.calls)
            and CLIENT_VARIABLES.issuperset(assigned)
            and all(_can_run(call, has_keys) for call in self.calls)
        )


def commands_in(script):
    commands, text = [], ""
    for line in script.splitlines(keepends=True):
        text += line
        if _is_whole(text):
            commands.append(Command(text))
            text = ""
    assert not text, f"This command never ends: {text}"
    return commands


def _is_whole(text):
    if here := _HERE_DOCUMENT.search(text):
        return text.splitlines()[-1].strip() == here[1]
    try:
        words = _words(text)
    except ValueError:
        return False
    return not text.endswith("\\\n") and words[-1:] not in (["|"], ["&&"], ["||"])


def _words(text):
    text = re.sub(r"<(\w[\w ]*)>", r"'<\1>'", text.replace("\\\n", " "))
    if here := _HERE_DOCUMENT.search(text):
        text = text[: text.index("\n", here.end())]
    lexer = shlex.shlex(text, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    return list(lexer)


def _without_redirections(words):
    kept, words = [], iter(words)
    for word in words:
        if word in ("<", "<<", ">", ">>", ">&"):
            next(words, None)
        else:
            kept.append(word)
    return kept


def _can_run(call, has_keys):
    if any(_PLACEHOLDER.fullmatch(word) for word in call if not _is_method(word, call)):
        return False
    match call:
        case ["peerage", "keys", command, *_]:
            return has_keys and command in KEY_COMMANDS
        case ["peerage", command, *_]:
            return command in CLIENT_COMMANDS
        case ["curl" | "grpcurl", *arguments]:
            return any(map(_SERVER.match, arguments))
    return call[0] in TEXT_TOOLS


def _is_method(word, call):
    return call[0] == "curl" and word in ("GET", "POST", "PUT", "DELETE")
