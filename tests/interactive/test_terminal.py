"""The prompt and the line of progress, through a pseudo-terminal."""

import signal
from pathlib import Path

import pexpect
import pytest

LONG_GENE = "RANDOM big 1500 1500\ndef slow A=[.1 .1 .1; .1 .1 .1; .1 .1 .1] B=[.1]\nslow big big big 1e6"


class Prompt:
    def __init__(self, child):
        self.child = child
        child.delaybeforesend = None
        self.wait()

    def wait(self):
        """What came before the next prompt, without the line that was typed."""
        self.child.expect(r"(^|\n|\x1b\[K)(cnum> |  \.\.\. )$")
        self.child.waitnoecho()
        return self.child.before.replace("\r", "").partition("\n")[2]

    def enter(self, keys):
        for line in keys.split("\n"):
            self.child.send(line + "\r")
            answer = self.wait()
        return answer

    def leave(self):
        self.child.sendeof()
        self.child.expect(pexpect.EOF)
        return self.child.wait()


@pytest.fixture
def prompt(command):
    return Prompt(command.at_terminal())


def test_expressions_print_and_errors_lose_nothing(prompt):
    assert prompt.enter("1 + 2") == "3"
    assert prompt.enter("_ * 2") == "6"
    assert prompt.enter("NEW größe 20 30 fill=2") == ""
    assert "did you mean 'größe'" in prompt.enter("b = gröse + 1")
    assert "error" in prompt.enter("größe + [1 2]")
    assert prompt.enter("größe + col()") == "20 x 30 image, from 2 to 31"
    assert prompt.enter("PRINT -1") == "-1"
    assert "Shows an image" in prompt.enter("help show")
    assert prompt.leave() == 0


def test_with_no_display_show_and_plot_draw_in_the_terminal(prompt):
    black_over_white = "\x1b[38;2;0;0;0;48;2;255;255;255m\u2580"
    shown = prompt.enter("NEW a 72 3\nSHOW (row() == 0 ? 1 : a - 1)")
    assert shown.startswith(3 * black_over_white + "\x1b[0m\n") and shown.endswith("72 x 3")
    plotted = prompt.enter('PLOT a.png [0 0; 10 5] header="t height"')
    assert "\u2580" in plotted and "t from -0.5 to 10.5" in plotted and "blue: height" in plotted


def test_blocks_and_genes_go_over_several_lines_and_last(prompt):
    prompt.enter("def invert < 0\n0 0 0 0 0 0 0 0 0\n0 0 0 0 -1 0 0 0 0 > dt=1")
    prompt.enter("proc flip a\ninvert a 0 a 1\nend\nproc greet\nPRINT 42\nend")
    assert prompt.enter("a = [1 -1]\nrepeat 3\nflip a\nend\na") == "1 x 2 image, from -1 to 1: [-1 1]"
    assert prompt.enter("greet") == "42"


def test_tab_completes_names_options_and_files(prompt):
    Path("my table.csv").write_text("1,2\n")
    prompt.enter("include ip.cdo\ninpu\tmy\tpicture")
    assert prompt.enter("holeFiller8 pictu\t1 out bounda\tperio\t\nwid\tout)") == "2"


def test_history_outlasts_the_process(command, prompt):
    prompt.enter("6 * 7")
    prompt.leave()
    assert Prompt(command.at_terminal()).enter("\x1b[A") == "42"


def test_ctrl_c_stops_a_statement_or_drops_the_entry(prompt):
    prompt.enter(LONG_GENE.rpartition("\n")[0] + "\nbefore = sum(big)")
    prompt.child.send(LONG_GENE.rpartition("\n")[2] + "\r")
    prompt.child.expect(r"line 1: slow, t = [\d.]+ of 1e\+06, [\d.]+ [GM] cells/s, [\d.]+ (s|min|h) left")
    prompt.child.sendintr()
    assert "interrupted" in prompt.wait()
    prompt.enter("repeat 5")
    prompt.child.sendintr()
    prompt.wait()
    assert prompt.enter("sum(big) == before") == "1"


def test_a_short_run_shows_no_progress_and_ctrl_c_ends_a_long_one(command):
    assert command.at_terminal("-e", "PRINT 1").read() == "1\r\n"
    child = command.at_terminal("-e", LONG_GENE)
    child.expect("line 3: slow")
    child.sendintr()
    child.expect("\r\x1b\\[Kcnum: interrupted")


def test_two_prompts_keep_each_others_history(command):
    prompts = [command.at_terminal(), command.at_terminal()]
    for prompt in prompts:
        prompt.expect("cnum> ")
    for number, prompt in enumerate(prompts * 2):
        prompt.sendline(f"{number}*1000+1")
        prompt.expect("cnum> ")
    with open(".cnum_history") as history:
        assert history.read().split()[1:] == [f"{number}*1000+1" for number in range(4)]


def test_sigterm_ends_the_prompt(command):
    prompt = command.at_terminal()
    prompt.expect("cnum> ")
    prompt.kill(signal.SIGTERM)
    prompt.expect(pexpect.EOF)
    prompt.close()
    assert prompt.signalstatus == signal.SIGTERM
