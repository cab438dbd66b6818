"""gdb commands that show errand's processes, in a live program or a core file. Load them with `source errand.py`.

They only read memory, guided by the table in runtime/process/debugger_map.cpp, so errand needs no debug information.
"""

import collections
import contextlib
import functools
import itertools
import re
import struct

import gdb
import gdb.unwinder

WORD = 8
LONGEST_TEXT = 4096

# Memory


def read(address, size):
    return bytes(gdb.selected_inferior().read_memory(address, size))


def read_words(address, count):
    return struct.unpack(f"<{count}Q", read(address, count * WORD))


def read_word(address):
    return read_words(address, 1)[0]


def read_c_string(address):
    text = b""
    while b"\0" not in text and len(text) < LONGEST_TEXT:
        start = address + len(text)
        text += read(start, 256 - start % 256)  # Never across a page, since the next may be missing.
    return text.partition(b"\0")[0]


def address_of(symbol):
    """None if the program has no such symbol."""
    try:
        with gdb.with_parameter("language", "c"):  # The selected frame may be in any language.
            return int(gdb.parse_and_eval(f"&'{symbol}'"))
    except gdb.error:
        return None


def printable(data):
    """Escapes what could forge a line or drive the terminal."""
    text = data.decode("utf-8", "backslashreplace")
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in text)


# gdb's own state


def frames():
    frame = gdb.newest_frame()
    while frame is not None:
        yield frame
        frame = frame.older()


@contextlib.contextmanager
def selection_kept():
    thread, level = gdb.selected_thread(), gdb.selected_frame().level()
    try:
        yield
    finally:
        thread.switch()
        next(itertools.islice(frames(), level, None)).select()


# Processes

MAP_VERSION = 1
Map = collections.namedtuple(
    "Map",
    """version segments segment_count segment_stride segment_length record_size
       pid_slot_bits pid_generation_bits wait_names labels_are_readable
       id phase parked hibernating fiber label waiting_in waiting_at fiber_resume_point worker_task""",
)

THIS_WORKER = "_ZN6errand6detail6Worker11this_workerE"  # A thread-local in runtime/scheduler/worker.cpp.


def symbol_of_this_worker():
    """Link-time optimisation may have given it a suffix. None if gdb cannot read it, as in a stripped library."""
    if address_of(THIS_WORKER) is not None:
        return THIS_WORKER
    found = re.search(rf"{THIS_WORKER}\.\S+", gdb.execute(f"info variables -q ^{THIS_WORKER}", to_string=True))
    return found[0] if found and address_of(found[0]) is not None else None


def read_map():
    if gdb.selected_thread() is None:
        raise gdb.GdbError("There is no program to look at: run one, attach to one or load a core file.")
    if any(thread.is_running() for thread in gdb.selected_inferior().threads()):
        raise gdb.GdbError("Some threads are running: stop them all with `interrupt -a`.")
    address = address_of("errand_debugger_map")
    if address is None:
        raise gdb.GdbError("This program does not use errand, has not loaded it yet, or has had its symbols stripped.")
    version = read_word(address)
    if version != MAP_VERSION:
        raise gdb.GdbError("This script is from another version of errand than the program.")
    return Map(*read_words(address, len(Map._fields)))


class Program:
    """errand's state at one stop of the program."""

    def __init__(self):
        self.map = read_map()
        self.thread_by_record = self._find_running_records()
        self.wait_name = functools.cache(self._read_wait_name)
        self.place = functools.cache(self._read_place)

    def processes(self):
        layout = self.map
        directory = read(layout.segments, layout.segment_count * layout.segment_stride)
        for entry in range(0, len(directory), layout.segment_stride):
            (segment,) = struct.unpack_from("<Q", directory, entry)
            if segment == 0:
                return
            records = read(segment, layout.segment_length * layout.record_size)
            for start in range(0, len(records), layout.record_size):
                if records[start + layout.phase] != 0:
                    yield Process(self, segment + start, records[start : start + layout.record_size])

    def format_pid(self, bits):
        if bits >> 63:
            return f"<sim.{bits & 0xFFFFFFFF}>"
        rest, generation = divmod(bits, 1 << self.map.pid_generation_bits)
        node, slot = divmod(rest, 1 << self.map.pid_slot_bits)
        return f"<{node}.{slot}.{generation}>"

    def _find_running_records(self):
        """The number of the thread that runs each, or None if there is no telling."""
        name = symbol_of_this_worker()
        if name is None:
            return None
        running = {}
        with selection_kept():
            for thread in gdb.selected_inferior().threads():
                thread.switch()
                variable = address_of(name)
                worker = read_word(variable) if variable else 0
                if worker != 0:
                    running[read_word(worker + self.map.worker_task)] = thread.num
        return running

    def _read_wait_name(self, kind):
        return printable(read_c_string(read_word(self.map.wait_names + kind * WORD)))

    @staticmethod
    def _read_place(source_location):
        file, _function, line = struct.unpack("<QQI", read(source_location, 2 * WORD + 4))
        return f"{printable(read_c_string(file))}:{line}"


class Process:
    def __init__(self, program, address, record):
        def word_at(offset):
            return struct.unpack_from("<Q", record, offset)[0]

        layout = program.map
        self._program = program
        self._label = word_at(layout.label)
        self._waiting_in = record[layout.waiting_in]
        self._waiting_at = word_at(layout.waiting_at)
        self.pid = program.format_pid(word_at(layout.id))
        self.parked = record[layout.parked] != 0
        self.hibernating = record[layout.hibernating] != 0
        self.fiber = word_at(layout.fiber)
        self.thread = (program.thread_by_record or {}).get(address)

    def label(self):
        """Quoted, or empty if there is none."""
        if self._label == 0 or not self._program.map.labels_are_readable:
            return ""
        try:
            characters, size = read_words(self._label, 2)
            return f'"{printable(read(characters, min(size, LONGEST_TEXT)))}"'
        except gdb.MemoryError:  # One damaged label should not cost a crashed program its whole list.
            return "(unreadable label)"

    def wait(self):
        place = f" at {self._program.place(self._waiting_at)}" if self._waiting_at != 0 else ""
        return f"in {self._program.wait_name(self._waiting_in)}{place}"

    def state(self):
        # The thread comes first: a process is marked as parked a moment before it leaves its stack.
        if self.thread is not None:
            return f"running on thread {self.thread}"
        if self.parked:
            return f"{'hibernates' if self.hibernating else 'waits'} {self.wait()}"
        if self.fiber != 0 or self.hibernating:
            return "runnable"
        return "not started" if self._program.thread_by_record is not None else "running or not started"

    def resume_point(self):
        """The address of its saved fcontext. Raises an error that says why, if it has none."""
        if self.thread is not None:
            why = f"is running on thread {self.thread}: use `thread apply {self.thread} bt`"
        elif self.fiber != 0:
            return read_word(self.fiber + self._program.map.fiber_resume_point)
        elif self.hibernating:
            waits = "waits" if self.parked else "waited"
            why = f"is a hibernating server, which has no stack; it {waits} {self.wait()}"
        elif self._program.thread_by_record is not None:
            why = "has not run yet, so it has no stack"
        else:
            why = "is running, or has not run yet: look for it with `thread apply all bt`"
        raise gdb.GdbError(f"Process {self.pid} {why}.")


# Suspended stacks

CALLEE_SAVED = {"rbx", "rbp", "r12", "r13", "r14", "r15"}
POP_RCX_RET = b"\x59\xc3"  # How call_without_prediction ends, in runtime/context/context.cpp.


def fcontext_layout():
    """The offset of each saved register and of the return address. They depend on how Boost was built."""
    architecture = gdb.newest_frame().architecture()
    if not architecture.name().startswith("i386:x86-64"):
        raise gdb.GdbError(f"`errand backtrace` supports only x86-64, not {architecture.name()}.")
    jump = address_of("jump_fcontext")
    if jump is None:
        raise gdb.GdbError("Cannot find jump_fcontext: gdb needs the Boost.Context library that the program used.")
    with gdb.with_parameter("disassembly-flavor", "att"):
        instructions = [" ".join(each["asm"].split()) for each in architecture.disassemble(jump, count=32)]

    offsets = {"rip": 0}  # From the stack pointer, as each instruction leaves it.
    for instruction in instructions:
        if growth := re.fullmatch(r"lea -(0x\w+)\(%rsp\),%rsp", instruction):
            offsets = {name: offset + int(growth[1], 16) for name, offset in offsets.items()}
        elif store := re.fullmatch(r"mov %(\w+),(0x\w+)?\(%rsp\)", instruction):
            if store[1] in CALLEE_SAVED:
                offsets[store[1]] = int(store[2] or "0", 16)
        elif instruction == "mov %rsp,%rax" and CALLEE_SAVED <= offsets.keys():
            return offsets
        elif instruction.endswith(",%rsp") or instruction.startswith("push"):
            break
    raise gdb.GdbError("This script does not know how the program's version of Boost.Context saves registers.")


def saved_registers(resume_point):
    """The registers as they will be once the switch has returned."""
    offsets = fcontext_layout()
    registers = {name: read_word(resume_point + offset) for name, offset in offsets.items()}
    registers["rsp"] = resume_point + offsets["rip"] + WORD
    if read(registers["rip"], len(POP_RCX_RET)) == POP_RCX_RET:  # That stub has no unwind information.
        registers["rip"] = read_word(registers["rsp"] + WORD)
        registers["rsp"] += 2 * WORD
    return registers


FrameId = collections.namedtuple("FrameId", "sp pc")


class Graft(gdb.unwinder.Unwinder):
    """Makes a suspended stack the caller of the thread's innermost frame, since a core's registers cannot be set."""

    def __init__(self):
        super().__init__("errand")
        self.enabled = False
        self._level = None
        self._registers = None

    @contextlib.contextmanager
    def applied(self, registers):
        """Yields the number of the thread's own frames, which come first."""
        self._level = next(frame.level() for frame in frames() if frame.type() != gdb.INLINE_FRAME)
        self._registers = registers
        self.enabled = True
        gdb.invalidate_cached_frames()
        try:
            yield self._level + 1
        finally:
            self.enabled = False
            gdb.invalidate_cached_frames()

    def __call__(self, pending_frame):
        if pending_frame.level() != self._level:
            return None

        def value_of(name):
            return gdb.Value(struct.pack("<Q", self._registers[name]), pending_frame.read_register(name).type)

        # gdb takes a frame that lies above its caller for a corrupt stack, so this one claims to lie just below.
        caller = pending_frame.create_unwind_info(FrameId(value_of("rsp") - WORD, pending_frame.read_register("rip")))
        for name in self._registers:
            caller.add_saved_register(name, value_of(name))
        return caller


graft = Graft()


def without_first_frames(backtrace, count):
    """Drops frames from gdb's output, and numbers the rest from zero."""
    preamble, *entries = re.split(r"^#(\d+) +", backtrace, flags=re.MULTILINE)
    numbered = zip(map(int, entries[::2]), entries[1::2])
    return preamble + "".join(f"#{level - count:<2} {text}" for level, text in numbered if level >= count)


def backtrace_from(registers, arguments):
    # The thread's frame may be main(), where gdb would stop.
    with selection_kept(), gdb.with_parameter("backtrace past-main", True), graft.applied(registers) as borrowed:
        if arguments and arguments[-1].isdecimal():
            arguments = [*arguments[:-1], str(int(arguments[-1]) + borrowed)]
        # Below the fiber's first function there is only what make_fcontext left there.
        on_fiber = itertools.islice(frames(), borrowed, None)
        depth = sum(1 for _ in itertools.takewhile(lambda frame: frame.name() != "make_fcontext", on_fiber))
        with gdb.with_parameter("backtrace limit", borrowed + depth):
            return without_first_frames(gdb.execute(" ".join(["backtrace", *arguments]), to_string=True), borrowed)


# Commands


@contextlib.contextmanager
def errors_reported():
    """Reports gdb's own errors as its commands do, without a Python traceback."""
    try:
        yield
    except gdb.error as error:
        raise gdb.GdbError(str(error)) from None


class Errand(gdb.Command):
    """Show the processes of a program that uses errand."""

    def __init__(self):
        super().__init__("errand", gdb.COMMAND_STACK, prefix=True)


class Processes(gdb.Command):
    """List errand's processes: pid, label, state, and where each waits.
Usage: errand processes [TEXT]

With TEXT, list only the lines that contain it."""

    def __init__(self):
        super().__init__("errand processes", gdb.COMMAND_STATUS, gdb.COMPLETE_NONE)

    @errors_reported()
    def invoke(self, text, from_tty):
        self.dont_repeat()
        listed = False
        for process in Program().processes():
            line = " ".join(filter(None, (process.pid, process.label(), process.state())))
            if text in line:
                gdb.write(line + "\n")
                listed = True
        if not listed:
            gdb.write(f"No process matches {text}.\n" if text else "No processes.\n")


class Backtrace(gdb.Command):
    """Print the backtrace of a suspended errand process.
Usage: errand backtrace PID [ARGUMENT]...

PID is as `errand processes` prints it, with or without the angle brackets.
The arguments are those of `backtrace`, such as `full` or a number of frames."""

    def __init__(self):
        super().__init__("errand backtrace", gdb.COMMAND_STACK, gdb.COMPLETE_NONE)

    @errors_reported()
    def invoke(self, text, from_tty):
        self.dont_repeat()
        pid, *arguments = text.split() or [""]
        if not re.fullmatch(r"<?(\d+\.\d+|sim)\.\d+>?", pid):
            raise gdb.GdbError("Usage: errand backtrace PID [ARGUMENT]..., with a PID such as <0.3.1>.")
        pid = f"<{pid.strip('<>')}>"
        process = next((process for process in Program().processes() if process.pid == pid), None)
        if process is None:
            raise gdb.GdbError(f"There is no process {pid}: it has ended, or never existed.")
        resume_point = process.resume_point()
        if resume_point == 0:
            raise gdb.GdbError(
                f"The stack of {pid} is not in this core file. From Linux 6.13, gdb's gcore may leave out stacks that "
                "have guards; a core that the kernel dumps has them."
            )
        gdb.write(backtrace_from(saved_registers(resume_point), arguments))


gdb.unwinder.register_unwinder(None, graft, replace=True)
Errand()
Processes()
Backtrace()
