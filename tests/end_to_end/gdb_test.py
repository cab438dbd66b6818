"""Runs tools/gdb/errand.py in a real gdb, on tests/programs/debuggee.cpp. BIN_DIR names the build's bin folder."""

import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SKIPPED = 77
ROOT = Path(__file__).resolve().parents[2]
SCRIPT = ROOT / "tools/gdb/errand.py"
SOURCE = ROOT / "tests/programs/debuggee.cpp"
DEBUGGEE = Path(os.environ["BIN_DIR"]).resolve() / "debuggee"
IMAGE = DEBUGGEE.read_bytes()
SANITIZED = re.search(rb"__[at]san_init", IMAGE) is not None
BUILT_FOR_X86_64 = IMAGE[18:20] == b"\x3e\x00"  # The ELF header's e_machine.

# The debuggee prints the pids, which differ from run to run; this puts them in place of {name} in a command.
RUN_WITH_PIDS = """
import re
def run_with_pids(command, log):
    try:
        command = command.format(**dict(re.findall(r"pid of (\\w+): (\\S+)", open(log).read())))
        gdb.execute(command)
    except gdb.error as error:
        print("error:", error)
"""


def place_of(comment):
    """The `file:line` in the debuggee that ends with this comment."""
    lines = SOURCE.read_text().splitlines()
    (number,) = (number for number, line in enumerate(lines, 1) if line.endswith(f"  // {comment}"))
    return f"{SOURCE.name}:{number}"


def scratch_folder(test_class):
    folder = tempfile.TemporaryDirectory()
    test_class.addClassCleanup(folder.cleanup)
    return Path(folder.name)


def run_gdb(folder, target, commands):
    """Returns what each command printed. The debuggee's own output is in the folder's `log`."""
    log, helper, separator = folder / "log", folder / "run_with_pids.py", "-- next command --\n"
    log.touch()
    helper.write_text(RUN_WITH_PIDS)
    arguments = ["gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-x", SCRIPT, "-x", helper]
    for command in commands:
        arguments += ["-ex", f"python print({separator!r}, end=''); run_with_pids({command!r}, {str(log)!r})"]
    result = subprocess.run(
        [*arguments, *target],
        cwd=folder,
        env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"},  # LeakSanitizer does not work under ptrace.
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=150,
        check=True,
    )
    # An old gdb says this of each thread in a core from a newer processor.
    return re.sub(r"warning: .*\.reg-xstate.*\n", "", result.stdout).split(separator)[1:]


class Scene:
    """Runs COMMANDS once, in one gdb, on the debuggee in MODE. The tests look at what they printed."""

    # gdb's state, asked for before and after.
    STATE = ("thread", "frame", "backtrace", "show backtrace", "show language", "show disassembly-flavor")
    SET_UP = ("set disassembly-flavor intel", "set backtrace limit 500", "up")

    @classmethod
    def look(cls, target, first=(), last=()):
        """Returns what the last commands printed."""
        commands = [*first, *cls.SET_UP, *cls.STATE, *cls.COMMANDS, *cls.STATE, *last]
        outputs = iter(run_gdb(cls.folder, target, commands)[len(first) + len(cls.SET_UP) :])
        cls.state_before = [next(outputs) for _ in cls.STATE]
        cls.output = {command: next(outputs) for command in cls.COMMANDS}
        cls.state_after = [next(outputs) for _ in cls.STATE]
        cls.log = (cls.folder / "log").read_text()
        cls.pid = dict(re.findall(r"pid of (\w+): (\S+)", cls.log))
        return list(outputs)

    def state_of(self, name):
        """The rest of its line in the list, without folders."""
        (line,) = (line for line in self.output["errand processes"].splitlines() if line.startswith(self.pid[name]))
        return line.removeprefix(self.pid[name] + " ").replace(f"{SOURCE.parent}/", "")

    def assert_refused(self, name, why):
        prefix = re.escape(f"error: Process {self.pid[name]} ")
        self.assertRegex(self.output[f"errand backtrace {{{name}}}"], rf"\A{prefix}{why}\.\n\Z")

    def test_leaves_gdb_as_it_was(self):
        self.assertRegex(self.state_before[1], r"^#1 ")
        self.assertEqual(self.state_before, self.state_after)


class WaitingProcesses(Scene):
    MODE = "real"
    SUM = 1000 + 42 + 3 + 1 + 7
    COMMANDS = (
        "errand processes",
        "errand processes in sleep",
        "errand processes unheard of",
        "errand backtrace {account}",
        "errand backtrace {account} full",
        "errand backtrace {account} 2",
        "errand backtrace {account} -1",
        "errand backtrace {account} nonsense",
        "errand backtrace {caller}",
        "errand backtrace {idle}",
        "errand backtrace {root}",
        "errand backtrace {ended}",
        "errand backtrace 0.999999.1",
        "errand backtrace account",
        "errand backtrace",
        "thread apply all -q errand backtrace {account}",
    )

    def test_lists_each_living_process_on_one_line(self):
        listed = [line.split()[0] for line in self.output["errand processes"].splitlines()]
        self.assertCountEqual(listed, [pid for name, pid in self.pid.items() if name != "ended"])

    def test_says_where_each_waits(self):
        self.assertEqual(self.state_of("account"), f'"account" waits in receive at {place_of("awaits a deposit")}')
        self.assertEqual(self.state_of("caller"), f'"caller" waits in call at {place_of("calls")}')
        self.assertEqual(self.state_of("idle"), f'"idle" hibernates in server at {place_of("serves")}')
        self.assertEqual(self.state_of("unlabelled"), f'waits in sleep at {place_of("sleeps")}')

    def test_escapes_labels(self):
        self.assertEqual(self.state_of("unruly"), rf'"two\nlines \x1b[31m \xff" waits in sleep at {place_of("sleeps")}')

    def test_filters(self):
        listed = [line.split()[0] for line in self.output["errand processes in sleep"].splitlines()]
        self.assertCountEqual(listed, [self.pid["unlabelled"], self.pid["unruly"]])
        self.assertEqual(self.output["errand processes unheard of"], "No process matches unheard of.\n")

    def test_backtrace_has_the_users_functions_and_lines(self):
        self.assertRegex(
            self.output["errand backtrace {account}"],
            rf"await_deposit \(.*{place_of('awaits a deposit')}\n#.*keep_account \(.*{place_of('keeps an account')}\n",
        )
        self.assertRegex(self.output["errand backtrace {caller}"], rf"ask \(.*{place_of('calls')}\n")

    def test_backtrace_has_the_whole_fiber_and_nothing_else(self):
        backtrace = self.output["errand backtrace {account}"]
        lines = backtrace.splitlines()
        self.assertEqual([line.split()[0] for line in lines], [f"#{level}" for level in range(len(lines))])
        self.assertIn("run_tasks", backtrace)
        self.assertNotRegex(backtrace, r"\?\?|pthread_kill|raise|make_fcontext|call_without_prediction")

    def test_backtrace_is_the_same_from_every_thread(self):
        one, every = self.output["errand backtrace {account}"], self.output[self.COMMANDS[-1]]
        self.assertGreater(every.count(one), 1)
        self.assertEqual(every.replace(one, ""), "")

    def test_full_shows_locals(self):
        self.assertRegex(self.output["errand backtrace {account} full"], r"await_deposit \(.*\n +balance = 1042\n")

    def test_counts_only_the_processs_frames(self):
        lines = self.output["errand backtrace {account}"].splitlines()
        self.assertEqual(self.output["errand backtrace {account} 2"].splitlines()[:2], lines[:2])
        self.assertNotIn("#2", self.output["errand backtrace {account} 2"])
        self.assertEqual(self.output["errand backtrace {account} -1"].splitlines(), lines[-1:])

    def test_passes_on_gdbs_own_error(self):
        self.assertRegex(self.output["errand backtrace {account} nonsense"], r"\Aerror: No symbol .*\n\Z")

    def test_refuses_a_hibernating_server(self):
        where = f"it waits in server at .*{place_of('serves')}"
        self.assert_refused("idle", f"is a hibernating server, which has no stack; {where}")

    def test_names_the_thread_of_a_running_process(self):
        thread = re.search(r"Current thread is (\d+)", self.state_before[0])[1]
        self.assertEqual(self.state_of("root"), f'"root" running on thread {thread}')
        self.assert_refused("root", f"is running on thread {thread}: use `thread apply {thread} bt`")

    def test_refuses_an_ended_or_unknown_pid(self):
        for argument, pid in (("{ended}", self.pid["ended"]), ("0.999999.1", "<0.999999.1>")):
            expected = f"error: There is no process {pid}: it has ended, or never existed.\n"
            self.assertEqual(self.output[f"errand backtrace {argument}"], expected)

    def test_shows_its_usage_without_a_pid(self):
        for command in ("errand backtrace", "errand backtrace account"):
            self.assertRegex(self.output[command], r"\Aerror: Usage: errand backtrace PID")


class RunnableProcesses(Scene):
    MODE = "simulated"
    SUM = 5
    COMMANDS = (
        "errand processes",
        "errand backtrace {yielder}",
        "errand backtrace {newborn}",
        "errand backtrace {roused}",
    )

    def test_one_that_has_yielded_has_a_backtrace(self):
        self.assertEqual(self.state_of("yielder"), '"yielder" runnable')
        self.assertRegex(self.output["errand backtrace {yielder}"], rf"take_turns \(.*{place_of('yields')}\n")

    def test_refuses_one_that_has_not_run(self):
        self.assertEqual(self.state_of("newborn"), '"newborn" not started')
        self.assert_refused("newborn", "has not run yet, so it has no stack")

    def test_refuses_a_server_that_has_just_been_woken(self):
        self.assertEqual(self.state_of("roused"), '"roused" runnable')
        self.assert_refused("roused", "is a hibernating server, which has no stack; it waited in server at .*")


class Live:
    @classmethod
    def setUpClass(cls):
        cls.folder = scratch_folder(cls)
        (cls.ending,) = cls.look([DEBUGGEE], first=[f"run {cls.MODE} > log"], last=["continue"])

    def test_the_program_carries_on(self):
        self.assertIn("exited normally", self.ending)
        self.assertIn(f"sum {self.SUM}\n", self.log)


class FromGcore:
    @classmethod
    def setUpClass(cls):
        if SANITIZED:
            raise unittest.SkipTest("a sanitizer's core is huge")
        cls.folder = scratch_folder(cls)
        run_gdb(cls.folder, [DEBUGGEE], [f"run {cls.MODE} without_guard_markers > log", "gcore core"])
        cls.look([DEBUGGEE, "core"])


class FromKernelCore:
    @classmethod
    def setUpClass(cls):
        if SANITIZED:
            raise unittest.SkipTest("a sanitizer's core is huge")
        if not re.fullmatch(r"core[^/]*", Path("/proc/sys/kernel/core_pattern").read_text()):
            raise unittest.SkipTest("this system does not leave cores in the working folder")
        if resource.getrlimit(resource.RLIMIT_CORE)[1] != resource.RLIM_INFINITY:
            raise unittest.SkipTest("the size of cores is limited")
        cls.folder = scratch_folder(cls)
        crash = ["sh", "-c", 'ulimit -c unlimited; exec "$0" "$1" > log', DEBUGGEE, cls.MODE]
        subprocess.run(crash, cwd=cls.folder, timeout=60, check=False)
        cls.look([DEBUGGEE, *cls.folder.glob("core*")])


class WaitingLive(Live, WaitingProcesses, unittest.TestCase):
    pass


class WaitingFromGcore(FromGcore, WaitingProcesses, unittest.TestCase):
    pass


class WaitingFromKernelCore(FromKernelCore, WaitingProcesses, unittest.TestCase):
    pass


class RunnableLive(Live, RunnableProcesses, unittest.TestCase):
    pass


class RunnableFromGcore(FromGcore, RunnableProcesses, unittest.TestCase):
    pass


class OtherSituations(unittest.TestCase):
    BOTH_COMMANDS = ("errand processes", "errand backtrace <0.1.1>")

    def setUp(self):
        self.folder = scratch_folder(type(self))

    def test_no_program(self):
        for target in ([], [DEBUGGEE]):
            listing, backtrace = run_gdb(self.folder, target, self.BOTH_COMMANDS)
            self.assertRegex(listing, r"\Aerror: There is no program to look at")
            self.assertEqual(backtrace, listing)

    def test_a_program_without_errand(self):
        _, listing, backtrace = run_gdb(self.folder, [shutil.which("true")], ["starti", *self.BOTH_COMMANDS])
        self.assertRegex(listing, r"\Aerror: This program does not use errand")
        self.assertEqual(backtrace, listing)

    def test_before_any_runtime(self):
        *_, listing = run_gdb(self.folder, [DEBUGGEE], ["start", "errand processes"])
        self.assertEqual(listing, "No processes.\n")

    def test_stopped_in_an_inlined_function(self):
        is_inlined = "python print(gdb.newest_frame().type() == gdb.INLINE_FRAME)"
        backtrace = "errand backtrace {account}"
        commands = ["break trap", "run real > log", is_inlined, backtrace, "continue", backtrace]
        _, _, inlined, from_inlined, _, from_trap = run_gdb(self.folder, [DEBUGGEE], commands)
        self.assertEqual(inlined, "True\n")
        self.assertIn("await_deposit", from_inlined)
        self.assertEqual(from_inlined, from_trap)

    def test_stopped_in_another_language(self):
        *_, listing = run_gdb(self.folder, [DEBUGGEE], ["run real > log", "set language rust", "errand processes"])
        self.assertIn('"root" running on thread', listing)

    @unittest.skipIf(SANITIZED, "a sanitizer's core is huge")
    def test_a_gcore_with_guard_markers_has_the_stack_or_says_why_not(self):
        run_gdb(self.folder, [DEBUGGEE], ["run real > log", "gcore core"])
        (backtrace,) = run_gdb(self.folder, [DEBUGGEE, "core"], ["errand backtrace {account}"])
        self.assertRegex(backtrace, r"await_deposit|\Aerror: The stack of \S+ is not in this core file")

    @unittest.skipIf(SANITIZED, "a sanitizer makes so many processes slow")
    def test_lists_a_crowd_that_spans_segments(self):
        _, listing = run_gdb(self.folder, [DEBUGGEE], ["run crowd", "errand processes one of a crowd"])
        self.assertEqual(len({line.split()[0] for line in listing.splitlines()}), 100_000)


if __name__ == "__main__":
    if shutil.which("gdb") is None or not BUILT_FOR_X86_64:
        print("Skipped: this needs gdb, and a build for x86-64.")
        sys.exit(SKIPPED)
    unittest.main()
