"""Whatever a page names exists: other pages, files, commands, options and variables."""

import json
import re
import tomllib
from functools import cache
from urllib.parse import unquote, urlsplit

import pytest
import typer

from peerage_cli.main import app
from peerage_runtime.settings import PREFIX, Settings
from tests.docs.pages import ALL_PAGES, name_of, read_page
from tests.docs.shell import commands_in
from tests.harness.programs import ROOT

pytestmark = pytest.mark.parametrize("path", ALL_PAGES, ids=name_of)

CLI = typer.main.get_command(app)
SOURCE_FOLDERS = "bench deploy docs examples integrations libs protos scripts sdk services tests"
SOURCE_FILE = re.compile(r"\w[\w./-]*\.(?:py|sql|proto)")


def test_links_and_their_anchors_resolve(path):
    relative = [link for link in read_page(path).links if not urlsplit(link).scheme]
    assert [link for link in relative if not resolves(path, unquote(link))] == []


def resolves(page, link):
    name, _, anchor = link.partition("#")
    target = (page.parent / name).resolve() if name else page
    if not (target.exists() and target.is_relative_to(ROOT)):
        return False
    return not anchor or (target.suffix == ".md" and anchor in read_page(target).anchors)


def test_the_paths_that_it_names_exist(path):
    words = {word for code in read_page(path).inline_code for word in code.split()}
    named = {word.partition("::")[0].removeprefix("./") for word in words}
    # A page may also have its reader save a sample under a name.
    samples = "".join(block.code for block in read_page(path).blocks)
    paths = [name for name in named if is_a_path(name) and ("/" in name or name not in samples)]
    assert [name for name in paths if not exists(name)] == []


def is_a_path(word):
    top, slash, _ = word.partition("/")
    in_tree = slash and (top in SOURCE_FOLDERS.split() or top.startswith("peerage_"))
    return (in_tree or SOURCE_FILE.fullmatch(word)) and not re.search(r"[<{…]|[A-Z]{4,}(/|$)", word)


def exists(name):
    """A path may be given from the root, or from any folder of the tree."""
    return any(known.match(name) for known in tree())


@cache
def tree():
    found, folders = [], [ROOT / name for name in SOURCE_FOLDERS.split()]
    while folders:
        found += (inside := list(folders.pop().iterdir()))
        folders += [
            p for p in inside if p.is_dir() and p.name not in ("node_modules", "__pycache__")
        ]
    return [*found, *ROOT.iterdir()]


def test_its_commands_and_options_exist(path):
    page = read_page(path)
    scripts = [block.code for block in page.blocks if block.language == "sh"]
    scripts += [f"{code}\n" for code in page.inline_code if code.startswith("peerage ")]
    calls = [
        call for script in scripts for command in commands_in(script) for call in command.calls
    ]
    ours = [call for call in calls if call[0].rpartition("/")[2] == "peerage"]
    assert [(call, word) for call in ours for word in unknown_words(CLI, call[1:])] == []


def unknown_words(command, words):
    if words and hasattr(command, "commands") and not words[0].startswith("-"):
        if words[0] in command.commands:
            return unknown_words(command.commands[words[0]], words[1:])
        return [] if words[0].isupper() or words[0][0] in "<.…" else words[:1]
    known = {"--help", *(name for p in command.params for name in (*p.opts, *p.secondary_opts))}
    given = (word.partition("=")[0] for word in words if re.match(r"--?[a-z]", word))
    return [option for option in given if option not in known]


def test_its_variables_exist(path):
    named = set(re.findall(rf"\b{PREFIX}[A-Z]\w*", path.read_text(encoding="utf-8")))
    assert [name for name in named if not is_a_variable(name)] == []


def is_a_variable(name):
    setting = name.removeprefix(PREFIX).lower().partition("__")[0]
    if setting.endswith("_"):
        return any(field.startswith(setting) for field in Settings.model_fields)
    return setting in Settings.model_fields or name in variables_in_the_source()


@cache
def variables_in_the_source():
    files = [file for file in tree() if file.suffix in (".py", ".ts", ".yaml")]
    text = "".join(file.read_text(encoding="utf-8") for file in files)
    return set(re.findall(rf"{PREFIX}\w+", text))


def test_its_toml_and_json_parse(path):
    for block in read_page(path).blocks:
        if block.language == "toml":
            tomllib.loads(block.code)
        elif block.language == "json" and block.is_run:
            read_json_values(block.code)


def read_json_values(text):
    """One value, or one after another as in JSON Lines."""
    while text := text.strip():
        text = text[json.JSONDecoder().raw_decode(text)[1] :]
