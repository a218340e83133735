"""Write the commands and functions of docs/reference.md from the code. Run it after changing either."""

import inspect
from pathlib import Path

import typer.main

import nlp_toolkit as nt
from nlp_toolkit.cli import commands, labelling, statistics  # noqa: F401  (registers them)
from nlp_toolkit.cli.app import app
from nlp_toolkit.data.variable_columns import Role
from nlp_toolkit.settings.definition import settings_of

PAGE = Path(__file__).parent.parent / "docs" / "reference.md"
START = "<!-- From here on, scripts/reference.py writes this page. -->\n"
EVERY_COMMAND = ("quiet", "log")
GROUPS = {"columns": "Reading reports", "joining": "Joining labels"}  # options that several commands have


def page() -> str:
    written_by_hand = PAGE.read_text(encoding="utf-8").partition(START)[0]
    return written_by_hand + START + "\n".join(["", *variable_columns(), *command_tables(), *functions()])


def variable_columns() -> list[str]:
    rows = [f"| `{role.column('edema')}` | {role.meaning} |" for role in Role]
    return ["### Beside a variable", "", "| Column | Meaning |", "|---|---|", *rows, ""]


def command_tables() -> list[str]:
    lines = ["## Commands", "", "In Python, an option is the keyword beside it. Each command also has `--help`.", ""]
    shared: dict[str, dict[str, str]] = {"Every command": {}, **{title: {} for title in GROUPS.values()}}
    for name, command in typer.main.get_group(app).commands.items():
        rows = []
        groups = []
        for parameter in command.params:
            group = "Every command" if parameter.name in EVERY_COMMAND else GROUPS.get(parameter.name.partition("_")[0])
            if group:
                shared[group][parameter.name] = row_for(parameter)
                groups.append(group)
            elif not parameter.hidden:
                rows.append(row_for(parameter))
        links = [link_to(title) for title in GROUPS.values() if title in groups]
        also = f" It also has the options for {' and '.join(links)}." if links else ""
        lines += table(name, f"{command.help}{also}", rows)
    for title, rows_by_name in shared.items():
        words = "These are keywords of `nt.read_reports`."
        if title not in GROUPS.values():
            words = "In Python, see `nt.Watcher`."
        lines += table(title, words, list(rows_by_name.values()))
    return lines


def link_to(title: str) -> str:
    return f"[{title.lower()}](#{title.lower().replace(' ', '-')})"


def row_for(parameter) -> str:
    if parameter.param_type_name == "argument":
        return f"| {parameter.name.upper()} | | {parameter.help} |"
    written = " / ".join([*parameter.opts, *parameter.secondary_opts])
    if not parameter.is_flag:
        written += f" {parameter.metavar}".replace("|", " or ")
    keyword = ""
    for group in ("settings", "file_format", *GROUPS):
        if parameter.name.startswith(f"{group}_"):
            keyword = f"`{parameter.name.removeprefix(f'{group}_')}`"
    required = " Required." if parameter.required else ""
    return f"| `{written}` | {keyword} | {parameter.help}{required} |"


def table(title: str, words: str, rows: list[str]) -> list[str]:
    return [f"### {title}", "", words, "", "| Option | Keyword | Meaning |", "|---|---|---|", *rows, ""]


def functions() -> list[str]:
    lines = [
        "## Functions",
        "",
        "After `import nlp_toolkit as nt`. `help(nt.train)` has more, and an example.",
        "",
    ]
    for name in sorted(nt.__all__, key=str.lower):
        public = getattr(nt, name)
        summary = " ".join(inspect.getdoc(public).partition("\n\n")[0].split())
        lines.append(f"- `nt.{name}{signature_of(public)}`: {summary}")
    return [*lines, ""]


def signature_of(public) -> str:
    """Of a workflow, only what its command's table does not list."""
    if isinstance(public, type) and issubclass(public, Exception):
        return ""
    if hasattr(public, "settings_model"):
        parameters = inspect.signature(public).parameters
        names = [
            setting.keyword
            for setting in settings_of(public.settings_model)
            if setting.option.form.name == "PYTHON_ONLY" or parameters[setting.keyword].kind.name != "KEYWORD_ONLY"
        ]
        return f"({', '.join(names)}, ...)"
    return f"({', '.join(inspect.signature(public).parameters)})"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
