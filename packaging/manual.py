"""Writes the man page and the shells' completions, from the --help of an executable."""

import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

REFERENCE = Path(__file__).resolve().parent.parent / "docs" / "reference.md"
LINK = re.compile(r"\[([^]]*)\]\([^)]*\)")
FLAG = re.compile(r"^  (?:-(\w),|   ) --([\w-]+)(?: (\S+))?\s{2,}(\S.*)$", re.M)


@dataclass
class Flag:
    letter: str
    name: str
    value: str
    help: str

    def choices(self) -> list[str]:
        return [word for word in self.value.split("|") if word.islower()]

    def takes_value(self) -> bool:
        return self.value[:1] not in ("", "[")

    def takes_path(self) -> bool:
        return self.value in ("FILE", "FOLDER")


@dataclass
class Command:
    name: str
    usage: str
    summary: str
    notes: str
    flags: list[Flag]
    example: str


def ask(lanes: str, *words: str) -> str:
    return subprocess.run([lanes, *words], check=True, stdout=subprocess.PIPE, text=True).stdout


def read_commands(lanes: str) -> list[Command]:
    commands = []
    for name in re.findall(r"^  lanes (\w+)", ask(lanes, "--help"), re.M):
        text = ask(lanes, name, "--help")
        usage, about, *_ = text.split("\n\n")
        summary, _, notes = about.partition("\n")
        commands.append(Command(name, usage, summary, notes,
                                [Flag(*found) for found in FLAG.findall(text)],
                                text.splitlines()[-1].strip()))
    return commands


def all_flags(command: Command, commands: list[Command]) -> list[Flag]:
    [run] = [each for each in commands if each.name == "run"]
    return command.flags + (run.flags if "flags of `lanes run`" in command.notes else [])


def roff(text: str) -> str:
    for plain, escaped in (("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq"), ("`", "")):
        text = text.replace(plain, escaped)
    return re.sub(r"^\.", r"\\&.", text, flags=re.M)


def man_page(commands: list[Command], version: str) -> str:
    lines = [f'.TH LANES 1 "" "{version}"', ".SH NAME",
             r"lanes \- run a .NET test suite in parallel, each worker in a private lane",
             ".SH SYNOPSIS", ".B lanes", r"COMMAND [ARGUMENT...]", ".SH DESCRIPTION",
             "A lane has its own loopback, /tmp, process tree and copy of the output folder, so an",
             "unchanged suite can run on every core. A flag wins over its variable, such as",
             "LANES_JOBS, which wins over its key under [run] in lanes.ini.", ".SH COMMANDS"]
    for command in commands:
        lines += [f".SS {roff(command.usage)}", roff(f"{command.summary} {command.notes}".strip())]
        for flag in command.flags:
            short = f"-{flag.letter}, " if flag.letter else ""
            lines += [".TP", rf"\fB{roff(f'{short}--{flag.name}')}\fR {roff(flag.value)}".strip(),
                      roff(flag.help)]
        lines += [".PP", "Example:", ".IP", ".EX", roff(command.example), ".EE"]
    lines.append(".SH EXIT STATUS")
    for code, meaning in re.findall(r"^\| (\d+) \| (.*) \|$", REFERENCE.read_text(), re.M):
        lines += [".TP", code, roff(LINK.sub(r"\1", meaning))]
    lines += [".SH SEE ALSO", "The manual is in share/doc/lanes/docs, below the same prefix."]
    return "\n".join(lines) + "\n"


def bash(commands: list[Command]) -> str:
    flags = {flag.name: flag for command in commands for flag in command.flags}
    values = "".join(
        f"    --{flag.name}{f' | -{flag.letter}' if flag.letter else ''}) "
        f"words='{' '.join(flag.choices())}' ;;\n" for flag in flags.values() if flag.choices())
    names = "".join(
        f"        {command.name}) words='--help "
        f"{' '.join(f'--{flag.name}' for flag in all_flags(command, commands))}' ;;\n"
        for command in commands)
    return f"""_lanes() {{
    local word=${{COMP_WORDS[COMP_CWORD]}} words=
    case ${{COMP_WORDS[COMP_CWORD - 1]}} in
{values}    esac
    if [[ $COMP_CWORD == 1 ]]; then
        words='--help --version {' '.join(command.name for command in commands)}'
    elif [[ $word == -* ]]; then
        case ${{COMP_WORDS[1]}} in
{names}        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _lanes lanes
"""


def zsh_quoted(text: str) -> str:
    return re.sub(r"([][:\\])", r"\\\1", text).replace("'", r"'\''")


def zsh_flag(flag: Flag) -> str:
    action = "_files" if flag.takes_path() else f"({' '.join(flag.choices())})"
    value = f":{zsh_quoted(flag.value)}:{action}" if flag.takes_value() else ""
    return f"'*--{flag.name}[{zsh_quoted(flag.help)}]{value}'"


def zsh(commands: list[Command]) -> str:
    names = " ".join(f"'{command.name}:{zsh_quoted(command.summary)}'" for command in commands)
    cases = "".join(
        f"{command.name}) _arguments {' '.join(map(zsh_flag, all_flags(command, commands)))} "
        "'*:file:_files' ;;\n" for command in commands)
    return f"""#compdef lanes
if (( CURRENT == 2 )); then
    local -a names=({names})
    _describe command names
    return
fi
shift words
(( CURRENT-- ))
case $words[1] in
{cases}esac
"""


def fish(commands: list[Command]) -> str:
    def quoted(text: str) -> str:
        return "'" + re.sub(r"(['\\])", r"\\\1", text) + "'"

    lines = []
    for command in commands:
        lines.append(f"-f -n __fish_use_subcommand -a {command.name} -d {quoted(command.summary)}")
        for flag in all_flags(command, commands):
            value = (" -r" if flag.takes_path() else
                     f" -x -a {quoted(' '.join(flag.choices()))}" if flag.takes_value() else "")
            lines.append(f"-n '__fish_seen_subcommand_from {command.name}' -l {flag.name}"
                         f"{f' -s {flag.letter}' if flag.letter else ''}{value}"
                         f" -d {quoted(flag.help)}")
    return "".join(f"complete -c lanes {line}\n" for line in lines)


def main() -> None:
    lanes, folder = str(Path(sys.argv[1]).resolve()), Path(sys.argv[2])
    commands = read_commands(lanes)
    (folder / "lanes.1").write_text(man_page(commands, ask(lanes, "--version").strip()))
    (folder / "lanes").write_text(bash(commands))
    (folder / "_lanes").write_text(zsh(commands))
    (folder / "lanes.fish").write_text(fish(commands))


if __name__ == "__main__":
    main()
