"""Signals and the terminal: a traced command behaves as an untraced one does."""

import os
import pty
import signal
import subprocess
import sys

import pytest

# Prints how many times it has had the first signal whenever it gets the second.
COUNTER = """
import signal
signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM, signal.SIGUSR1})
count = 0
print("ready", flush=True)
while signal.sigwait({signal.SIGTERM, signal.SIGUSR1}) == signal.SIGTERM:
    count += 1
    print("got it", flush=True)
print(count + len(signal.sigpending()))
"""


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_arrives_once(kfdtrace, send):
    with subprocess.Popen([kfdtrace.program, "record", "--", sys.executable, "-c", COUNTER],
                          cwd=kfdtrace.directory, stdout=subprocess.PIPE, text=True,
                          start_new_session=True) as recorder:
        assert recorder.stdout.readline() == "ready\n"
        # The recorder handles its copy only after the command has taken its own.
        recorder.send_signal(signal.SIGSTOP)
        os.waitpid(recorder.pid, os.WUNTRACED)
        send(recorder.pid, signal.SIGTERM)
        if send is os.killpg:
            assert recorder.stdout.readline() == "got it\n"
        recorder.send_signal(signal.SIGCONT)
        if send is os.kill:
            assert recorder.stdout.readline() == "got it\n"
        while "ShdPnd:\t0000000000000000" not in open(f"/proc/{recorder.pid}/status").read():
            pass
        recorder.send_signal(signal.SIGUSR1)
        assert recorder.stdout.read() == "1\n"


class Shell:
    """An interactive bash on a terminal of its own."""

    def __init__(self, kfdtrace):
        self.pid, self.terminal = pty.fork()
        if not self.pid:
            os.chdir(kfdtrace.directory)
            os.execvpe("bash", ["bash", "--norc", "-i"],
                       os.environ | {"K": str(kfdtrace.program), "HISTFILE": "/dev/null"})
        self.unread = b""

    def type(self, keys):
        os.write(self.terminal, keys.encode())

    def expect(self, text):
        """Returns what came before it."""
        while text.encode() not in self.unread:
            self.unread += os.read(self.terminal, 4096)
        before, _, self.unread = self.unread.partition(text.encode())
        return before.decode()


@pytest.fixture
def shell(kfdtrace):
    shell = Shell(kfdtrace)
    signal.alarm(120)
    yield shell
    signal.alarm(0)
    os.close(shell.terminal)
    os.waitpid(shell.pid, 0)


def test_a_command_that_stops_itself_gives_the_prompt_back(shell):
    shell.type("$K record -- sh -c 'kill -TSTP $$; exit 5'\n")
    shell.expect("Stopped")
    shell.type("fg; echo status=$?.\n")
    shell.expect("status=5.")


def test_ctrl_c_ends_a_script_and_leaves_a_whole_file(shell, kfdtrace):
    shell.type("""bash -c 'for i in 1 2; do $K record -- sh -c "echo run \\$((0+$i)); exec cat"; """
               """done'\n""")
    shell.expect("run 1")
    shell.type("\x03")
    shell.expect("no KFD calls")
    shell.type("echo status=$?.\n")
    assert "run 2" not in shell.expect("status=130.")
    assert kfdtrace.jsonl("trace.kfdt")[-2]["signal"] == signal.SIGINT


def test_a_stream_that_the_command_closes_is_closed(kfdtrace):
    with subprocess.Popen([kfdtrace.program, "record", "--", "sh", "-c", "exec >&-; read line"],
                          cwd=kfdtrace.directory, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as recorder:
        assert recorder.stdout.read() == b""
        assert recorder.poll() is None
