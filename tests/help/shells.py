"""Real interactive shells, on a terminal, with a key that inserts every completion."""

import os
import pathlib
import pty
import shlex
import subprocess

# Ctrl-T completes, and Ctrl-R prints the line between two marks and clears it.
BASH = r"""
    source /usr/share/bash-completion/bash_completion
    source "$COMPLETIONS/kfdtrace"
    complete -W 'inner --inside' other
    report() { printf '<<%s>>\n' "$READLINE_LINE"; READLINE_LINE=; }
    bind '"\C-t": insert-completions'
    bind -x '"\C-r": report'
"""
ZSH = r"""
    fpath=("$COMPLETIONS" $fpath)
    autoload -U compinit && compinit -u -D
    _other() { compadd -- inner --inside }
    compdef _other other
    zle -C every complete-word _generic
    zstyle ':completion:every::::' completer _all_matches _complete
    zstyle ':completion:every:*' insert true
    report() { print -r -- "<<$BUFFER>>"; BUFFER= }
    zle -N report
    bindkey -e '^T' every '^R' report
"""
SHELLS = {"bash": (["bash", "--norc", "--noprofile", "-i"], BASH),
          "zsh": (["zsh", "-f", "-i"], ZSH)}


class Shell:
    def __init__(self, name: str, completions: pathlib.Path, directory: pathlib.Path) -> None:
        command, setup = SHELLS[name]
        self.name = name
        self.terminal, inner = pty.openpty()
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *command], stdin=inner, stdout=inner, stderr=inner, cwd=directory,
            env={"PATH": f"{directory}/bin:/usr/bin:/bin", "TERM": "dumb", "COLUMNS": "9999",
                 "HOME": str(directory), "HISTFILE": "/dev/null", "INPUTRC": "/dev/null",
                 "COMPLETIONS": str(completions), "SETUP": setup})
        os.close(inner)
        # The line editor prints the prompt, once the terminal is raw.
        self.exchange("eval \"$SETUP\"; PS1='rea''dy '\n", b"ready ")

    def exchange(self, keys: str, end: bytes) -> str:
        os.write(self.terminal, keys.encode())
        output = b""
        while end not in output:
            output += os.read(self.terminal, 1)
        return output.decode()

    def complete(self, line: str) -> set[str]:
        """What the last word of `kfdtrace LINE` can become."""
        start, _, last = f"kfdtrace {line}".rpartition(" ")
        noise, _, result = self.exchange(f"{start} {last}\x14\x12", b">>").partition("<<")
        assert f"{self.name}:" not in noise and "_arguments:" not in noise, noise
        self.exchange("\n", b"\n")
        self.exchange("printf 'do''ne'\n", b"done")
        self.exchange("", b"ready ")
        words = set(shlex.split(result.removeprefix(start).removesuffix(">>")))
        return {word.rstrip("=/") for word in words - {last}}

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.terminal)
