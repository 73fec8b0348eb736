"""The commands that docs/stats.md runs in gem5 make no system call that would end a simulation."""

import platform
import re
import subprocess
import unittest
from pathlib import Path

from harness import YOKE, Case

# The calls that gem5 24.0 carries out or ignores in x86-64 syscall emulation. Its tgkill is left
# out, since it takes only signal 0 and SIGABRT.
EMULATED_CALLS = """
    accept access arch_prctl bind brk chdir chmod chown clock_getres clock_gettime clone clone3
    close connect dup dup2 eventfd eventfd2 execve exit exit_group faccessat fadvise64 fallocate
    fchmod fchmodat fchown fchownat fcntl fdatasync fstat fstatfs ftruncate futex futimesat
    get_mempolicy getcpu getcwd getdents getdents64 getegid geteuid getgid getpeername getpgrp
    getpid getppid getrandom getrlimit getrusage getsockname getsockopt gettid gettimeofday getuid
    ioctl link listen lseek lstat madvise mbind mkdir mkdirat mknod mknodat mlockall mmap
    modify_ldt mprotect mremap munmap nanosleep newfstatat open openat pipe pipe2 poll prctl
    pread64 prlimit64 pwrite64 read readlink readlinkat readv recvfrom recvmsg rename renameat
    rmdir rseq rt_sigaction rt_sigprocmask sched_getaffinity sched_setaffinity sched_yield select
    sendmsg sendto set_robust_list set_tid_address setpgid setpriority setresuid setrlimit
    setsockopt shutdown sigaltstack socket socketpair stat statfs statx symlink sysinfo time times
    truncate umask uname unlink unlinkat utimes wait4 write writev
"""
THREADS = ("--cpu-backend", "threads", "--threads", "2", "--reps", "20")
DEVICES = [("--device", "none"), ("--device", "emulated", "--policy", "dynamic")]
FILES = ("-o", "out.npy", "--stats", "stats.txt", "--trace", "trace.json")


@unittest.skipUnless(platform.machine() == "x86_64", "the list is that of x86-64")
class SystemCalls(Case):
    def fatal_calls(self, *args):
        subprocess.run(
            ["strace", "-f", "-qq", "-o", "calls", *args],
            stdout=subprocess.DEVNULL,
            timeout=120,
            check=True,
        )
        log = Path("calls").read_text()
        # gem5 refuses O_TMPFILE, so there yoke has no unnamed file to link.
        log = re.sub(r'linkat\(AT_FDCWD, "/proc/self/fd/', "", log)
        return set(re.findall(r"^\d+ +(\w+)\(", log, re.MULTILINE)) - set(EMULATED_CALLS.split())

    def test_a_fatal_call_is_found(self):
        self.assertIn("clock_nanosleep", self.fatal_calls("sleep", "0.001"))

    def test_hist_and_pad(self):
        for job in [
            ("hist", "--size", "200000"),
            ("pad", "--rows", "300", "--cols", "99", "--pad", "1"),
        ]:
            for device in DEVICES:
                self.assertEqual(self.fatal_calls(YOKE, *job, *THREADS, *device, *FILES), set())


if __name__ == "__main__":
    unittest.main()
