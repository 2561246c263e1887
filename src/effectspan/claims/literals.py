"""Whether something that a message names is a file's path or a command, and not a function, a branch or a site."""

import re

from effectspan.claims.phrases import words
from effectspan.claims.sentences import Literal

_EXTENSIONS = words("""
    bash bat c cc cfg cjs conf cpp cs css csv dart docx ex exs go gradle h hpp htm html ini ipynb java jpeg jpg js json
    jsonl jsx kt lock lua md mdx mjs mk parquet pdf php png pptx proto ps1 py pyi rb rs rst scala scss sh sql svelte
    svg swift tex tf toml ts tsv tsx txt vue xlsx xml yaml yml zip
""")
_FILE_NAMES = words("Dockerfile Gemfile LICENSE Makefile .dockerignore .editorconfig .env .gitignore go.mod go.sum")
_PRODUCTS = words("node.js next.js vue.js react.js nuxt.js express.js three.js chart.js d3.js")
_PATH = re.compile(r"(?P<path>[\w./~@+-]{1,400}+)(?::\d{1,9}(?:[-:]\d{1,9})?)?")

_PROGRAMS = words("""
    bash black bun bundle cargo cmake composer ctest curl deno docker dotnet eslint flake8 git gh go gofmt
    golangci-lint gradle helm jest just kubectl make mise mix mvn mypy node nox npm npx php phpunit pip pnpm poetry
    pre-commit prettier pyright pytest python python3 rake rspec ruby ruff sh swift terraform tox tsc uv vitest yarn
""")
_COMMAND = re.compile(r"(?:[A-Z_]{1,40}=\S{0,200}+ ){0,8}(?P<program>[a-z./][\w./-]{0,200}+)(?P<arguments> .*)?")
_ABRIDGED = re.compile(r"<\w|…|(?<!/)\.\.\.")
_OPTION = re.compile(r" --?[a-z]")


def as_path(literal: Literal) -> str | None:
    """The file path that the literal names, without a line number after it, or None if it names none."""
    match = _PATH.fullmatch(literal.text)
    if not match or match["path"].lower() in _PRODUCTS or "..." in match["path"]:
        return None
    name = match["path"].rpartition("/")[2]
    stem, _, extension = name.rpartition(".")
    return match["path"] if name in _FILE_NAMES or (stem and extension in _EXTENSIONS) else None


def as_command(literal: Literal) -> str | None:
    """The command line that the literal names, or None unless it is set as code and is given in full."""
    line = literal.text.strip().removeprefix("$ ")
    match = _COMMAND.fullmatch(line)
    if not literal.is_code or not match or _ABRIDGED.search(line):
        return None
    program = match["program"]
    return line if program in _PROGRAMS or program.startswith("./") or _OPTION.search(line) else None
