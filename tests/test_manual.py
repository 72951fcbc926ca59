"""Help, the man pages, the page of commands and the completions all describe the real options."""

import os
import pty
import re
import select
import subprocess
from pathlib import Path

import pytest

from harness import CHECKOUT, TIMEOUT

COMMANDS = "record script report flamegraph export inject compile list test help".split()


def options_in_help(perflet, command):
    return set(re.findall(r"(?m)^  (?:-\w, |    )(--[\w-]+)", perflet(command, "--help").stdout))


def test_the_overview_has_every_command(perflet):
    assert re.findall(r"(?m)^  (\w+) ", perflet("--help").stdout) == COMMANDS
    assert perflet("help", "list").stdout == perflet("list", "-h").stdout
    assert "did you mean `record`" in perflet("help", "recrod", status=2).stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_a_man_page_has_the_options_as_they_are_typed(perflet, tool, command):
    Path("page.1").write_text(perflet("help", "--format", "man", command).stdout)
    man = tool("man", LC_ALL="C.UTF-8", MANWIDTH="200")
    shown = man("--warnings=w", "-l", "page.1")
    assert shown.stderr == ""

    help_text = perflet(command, "--help").stdout
    assert max(map(len, help_text.splitlines())) <= 100
    assert options_in_help(perflet, command) <= set(re.findall(r"--[\w-]+", shown.stdout))
    examples = re.findall(r"(?m)^  (\S.*)", help_text.partition("Examples:")[2])
    assert examples and all(example in shown.stdout for example in examples)


def test_the_page_of_commands_is_current(perflet):
    expected = perflet("help", "--format", "markdown").stdout.splitlines()
    assert (CHECKOUT / "docs/commands.md").read_text().splitlines() == expected


class Shell:
    """An interactive shell on a terminal, in which Tab can be pressed."""

    # After the setup, Ctrl-T prints the line that is being edited, and clears it.
    SETUPS = {
        "bash": r"""source /usr/share/bash-completion/bash_completion; source ./completion
            bind -x '"\C-t": printf "<%s|%s>\n" line "$READLINE_LINE"; READLINE_LINE='""",
        "zsh": r"""mv completion _perflet; fpath=($PWD $fpath); autoload compinit; compinit -uD
            show() { printf "<%s|%s>\n" line "$BUFFER"; BUFFER= }
            zle -N show; bindkey -e ^T show""",
    }

    def __init__(self, name, tool, build):
        self.terminal, inner = pty.openpty()
        Path("setup").write_text(self.SETUPS[name])
        tool(name).under("setsid", "--ctty", "--wait").start(
            "--norc" if name == "bash" else "-f",
            env={"PATH": f"{build}/bin:{os.environ['PATH']}", "TERM": "vt100", "HISTFILE": ""},
            stdin=inner,
            stdout=inner,
            stderr=subprocess.STDOUT,
        )
        os.close(inner)
        self.answer_to("source ./setup; printf '<%s|>\\n' line\n")

    def answer_to(self, keys):
        os.write(self.terminal, keys.encode())
        text = ""
        while not (found := re.search(r"<line\|(.*)>\r?\n", text)):
            assert select.select([self.terminal], [], [], TIMEOUT)[0], text
            text += os.read(self.terminal, 65536).decode()
        return found[1]

    def complete(self, line):
        return self.answer_to(f"{line}\t\x14").rstrip(" ,=")


COMPLETIONS = [
    ("perflet fla", "perflet flamegraph"),
    ("perflet help inj", "perflet help inject"),
    ("perflet record --off", "perflet record --off-cpu"),
    ("perflet record --call-graph dw", "perflet record --call-graph dwarf"),
    ("perflet record -g -e page-f", "perflet record -g -e page-faults"),
    ("perflet record -e cpu-clock,task-c", "perflet record -e cpu-clock,task-clock"),
    ("perflet record -e slo", "perflet record -e slow.c"),
    ("perflet record -F 99 -- sha256s", "perflet record -F 99 -- sha256sum"),
    ("perflet record --output=x -g cat slow.t", "perflet record --output=x -g cat slow.txt"),
    ("perflet export --format=pp", "perflet export --format=pprof"),
    ("perflet script -i my", r"perflet script -i my\ run.data"),
    ("perflet script -F comm,srcl", "perflet script -F comm,srcline"),
    ("perflet report --stdio-color=ne", "perflet report --stdio-color=never"),
    ("perflet compile slo", "perflet compile slow.c"),
]
TRACEPOINT = ("perflet record -e sched:sched_swi", "perflet record -e sched:sched_switch")


@pytest.mark.parametrize("name", Shell.SETUPS)
def test_a_shell_completes(perflet, tool, build, name):
    Path("completion").write_text(perflet("help", "--format", name).stdout)
    for file in ["slow.c", "slow.txt", "my run.data"]:
        Path(file).touch()

    cases = COMPLETIONS + ([TRACEPOINT] if os.geteuid() == 0 else [])
    shell = Shell(name, tool, build)
    assert [(typed, shell.complete(typed)) for typed, _ in cases] == cases
    os.close(shell.terminal)
