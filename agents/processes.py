"""What differs between systems in starting, measuring and ending processes."""

import contextlib
import ctypes
import io
import locale
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any, NoReturn


class Process(subprocess.Popen[bytes]):
    """It opens no console window, and does not get the user's Ctrl+C, which is for us to handle."""

    def __init__(self, command: list[str] | str, *, creationflags: int = 0, **options: Any) -> None:
        creationflags |= getattr(subprocess, "CREATE_NO_WINDOW", 0)
        super().__init__(command, start_new_session=True, creationflags=creationflags, **options)

    def cpu_seconds(self) -> float:
        return _cpu_seconds(self.pid)


def use_utf8() -> None:
    """For a process of our own. Windows would use a legacy code page, which cannot spell every path."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if sys.platform == "win32":
        # For C++ libraries. Without it, Blender 4.5's USD hangs on a .usdc file whose path is not ASCII.
        locale.setlocale(locale.LC_CTYPE, ".UTF-8")


def exit_now(code: int) -> NoReturn:
    """Blender's libraries can hang or crash as they shut down, and on Windows `os._exit` shuts them down."""
    if sys.platform == "win32":
        _kernel.TerminateProcess(_THIS_PROCESS, code)
    os._exit(code)


if sys.platform == "win32":
    _kernel, _ntdll = ctypes.WinDLL("kernel32"), ctypes.WinDLL("ntdll")
    _kernel.CreateJobObjectW.restype = ctypes.c_void_p
    _THIS_PROCESS = ctypes.c_void_p(-1)
    _CREATE_SUSPENDED, _KILL_ON_JOB_CLOSE = 0x4, 0x2000
    _PROCESS_TABLE, _EXTENDED_LIMITS = 5, 9
    _PROCESS_TABLE_BYTES = 8 * 2**20  # Room for about 100,000 threads.
    _TICKS_PER_SECOND = 10**7

    class _Limits(ctypes.Structure):
        """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, on 64 bits."""

        _fields_ = (("times", ctypes.c_int64 * 2), ("flags", ctypes.c_uint32), ("rest", ctypes.c_int64 * 15))

    class _ProcessEntry(ctypes.Structure):
        """The start of SYSTEM_PROCESS_INFORMATION, on 64 bits."""

        _fields_ = (
            ("next_offset", ctypes.c_uint32),
            ("memory", ctypes.c_int64 * 4),
            ("user", ctypes.c_int64),
            ("kernel", ctypes.c_int64),
            ("name", ctypes.c_int64 * 3),
            ("pid", ctypes.c_int64),
            ("parent", ctypes.c_int64),
        )

    class ProcessTree(Process):
        """With all that it starts, in a job object, which Windows also ends when this process does."""

        def __init__(self, command: list[str] | str, **options: Any) -> None:
            # Suspended, so that it cannot start a child before it is in the job.
            super().__init__(command, creationflags=_CREATE_SUSPENDED, **options)
            handle, limits = ctypes.c_void_p(self._handle), _Limits(flags=_KILL_ON_JOB_CLOSE)
            self._job = job = ctypes.c_void_p(_kernel.CreateJobObjectW(None, None))
            _kernel.SetInformationJobObject(
                job, _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits)
            )
            _kernel.AssignProcessToJobObject(job, handle)
            _ntdll.NtResumeProcess(handle)

        def kill_all(self) -> None:
            _kernel.TerminateJobObject(self._job, 1)

    def _cpu_seconds(pid: int) -> float:
        """With its children's, since a virtual environment's python.exe only launches the real one."""
        table, offset, ticks = ctypes.create_string_buffer(_PROCESS_TABLE_BYTES), 0, 0
        _ntdll.NtQuerySystemInformation(_PROCESS_TABLE, table, len(table), None)
        while True:
            entry = _ProcessEntry.from_buffer(table, offset)
            if pid in (entry.pid, entry.parent):
                ticks += entry.user + entry.kernel
            if not entry.next_offset:
                return ticks / _TICKS_PER_SECOND
            offset += entry.next_offset

else:

    class ProcessTree(Process):
        """With all that it starts, in a process group."""

        def kill_all(self) -> None:
            with contextlib.suppress(OSError):
                os.killpg(self.pid, signal.SIGKILL)

    def _cpu_seconds(pid: int) -> float:
        if sys.platform == "linux":
            fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
            user, system = fields[11:13]  # utime and stime, counted from the field after the name.
            return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
        clock = subprocess.run(["/bin/ps", "-o", "time=", "-p", str(pid)], capture_output=True).stdout
        minutes, _, seconds = clock.partition(b":")
        return int(minutes) * 60 + float(seconds.replace(b",", b".")) if seconds else 0
