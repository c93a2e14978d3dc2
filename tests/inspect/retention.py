#!/usr/bin/env python3
"""Checks the retention report and snapshots. Usage: retention.py TAMIS_RUN SERVER LISP"""

from __future__ import annotations

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path

from profiles import read_profile

TAMIS_RUN, SERVER, LISP = (os.path.abspath(path) for path in sys.argv[1:4])
ROOT = Path(__file__).resolve().parents[2]
MIB = 1 << 20
BOTH = "--profile", "profile", "--retention", "report"


class Retention(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def tamis_run(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = [TAMIS_RUN, *arguments]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, input="")

    def serve(self, *arguments: str, **settings: str) -> tuple[subprocess.Popen[str], str]:
        """Starts a server, and returns once it is idle, with the number of the waiting process."""
        server = subprocess.Popen(
            [TAMIS_RUN, *arguments],
            cwd=self.folder,
            env=os.environ | {"TAMIS_PROFILE_PERIOD": "128k"} | settings,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.addCleanup(server.__exit__, None, None, None)
        assert server.stdout
        return server, server.stdout.readline().strip()

    def snapshot(self, process: str, name: str = "report") -> str:
        asked = self.tamis_run("--snapshot", process)
        self.assertEqual(asked.returncode, 0, asked.stderr)
        return (self.folder / name).read_text()

    def wait_until(self, condition: Callable[[], object]) -> None:
        while not condition():  # Or until Meson's timeout.
            time.sleep(0.02)

    def assert_replies_lead(self, name: str, least_mib: int) -> None:
        for measure in "inuse_space", "peak_space":
            site, size = read_profile(self.folder / name)[measure].most_common(1)[0]
            self.assertEqual(site, "render_reply")
            self.assertTrue(least_mib * MIB < size < 48 * MIB, size)

    def test_an_idle_process_reports_its_roots_and_typical_paths(self) -> None:
        _, process = self.serve(*BOTH, SERVER, "varied")
        report = self.snapshot(process)
        roots = re.findall(r"^ +([\d.]+) MiB +\d+% +(\d+) objects +(.*)$", report, re.MULTILINE)
        self.assertEqual(
            roots,
            [
                ("33.0", "65536", f"the static variable cache in {SERVER}"),
                ("8.0", "16383", f"the static variable tree in {SERVER}"),
                ("6.0", "3", f"the thread-local variable worker_log in {SERVER}, of 3 threads"),
            ],
            report,
        )
        sites = report.split("\n  About ")[1:]
        self.assertRegex(
            sites[0],
            r"allocated by\n +render_reply .*\n +remember_replies .*\n +main (.*\n)+"
            r" +One root keeps 100% .*\n +the static variable cache\+0 in .*\n"
            r" +-> 0x\w+ \(32 bytes\)\n"
            r" +-> \d{4,5} times: an object \(32 bytes\), from offset 0\n"
            r" +-> 0x\w+ \(1024 bytes\), from offset 8\n$",
        )
        (tree,) = (site for site in sites if "grow_tree" in site)
        self.assertRegex(tree, r"tree\+0(.*\n){2,4} +-> \d+ times: an object \(512 bytes\), from ")
        self.assertNotIn("make_garbage", "".join(sites[:3]))
        self.assert_replies_lead("profile", 20)

    def test_a_pattern_of_steps_is_folded(self) -> None:
        self.assertRegex(
            self.snapshot(self.serve(*BOTH, SERVER, "pattern")[1]),
            r"-> \d{4,5} times:\n +-> an object \(1024 bytes\), from offset 0\n"
            r" +-> an object \(32 bytes\), from offset 24\n",
        )

    def test_a_million_words_of_one_variable_are_one_root(self) -> None:
        report = self.snapshot(self.serve(*BOTH, SERVER, "wide")[1])
        self.assertRegex(report, r"16.0 MiB +\d+% +1048576 objects +the static variable slots in")

    def test_a_stripped_program_has_offsets_for_names(self) -> None:
        program = self.folder / "odd\x1b[2J\nname"
        subprocess.run(["strip", SERVER, "-o", program], check=True)
        libraries = str(Path(TAMIS_RUN).parent)
        report = self.snapshot(self.serve(*BOTH, str(program), LD_LIBRARY_PATH=libraries)[1])
        self.assertRegex(report, r"65536 objects +a static variable at /.*/odd\?\[2J\?name\+0x")
        self.assertRegex(report, r"allocated by\n +\?  \(/.*name\+0x\w+\)\n")

    def test_a_runtimes_names_stay_text(self) -> None:
        report = self.snapshot(self.serve(*BOTH, SERVER, "named")[1])
        self.assertIn("handle??[2J%n  (a?b.lang:7)\n      loop, 15 times\n      ...\n", report)
        self.assertIn(" times: a ?[2J%s??? caf\u00e9 (32 bytes)", report)
        self.assertIn(f"-> {'x' * 199} at 0x", report)
        self.assertIn("handle??[2J%n", read_profile(self.folder / "profile")["inuse_space"])

    def test_the_lisp_example_reports_in_lisp(self) -> None:
        self.tamis_run(*BOTH, LISP, str(ROOT / "examples/lisp/leak.lisp"))
        self.assertRegex(
            (self.folder / "report").read_text().split("\n  About ")[1],
            r"allocated by\n +render  \(.*leak.lisp:8\)\n +serve  \(.*:11\)\n"
            r" +top level  \(.*:14\)\n"
            r"(.*\n)+ +-> the global variable history at .*, from its binding\n"
            r" +-> a pair at .*, from its value\n"
            r" +-> \d+ times: a pair \(32 bytes\), from its cdr\n"
            r" +-> a string at .*, from its car\n",
        )

    def test_the_timer_writes_numbered_files(self) -> None:
        self.serve("--every", "20 ms", "--retention", "r%n", "--profile", "p%n", SERVER)
        latest = len(list(self.folder.glob("r*"))) + 2
        self.wait_until((self.folder / f"r{latest + 1}").exists)
        self.assertIn("33.0 MiB", (self.folder / f"r{latest}").read_text())
        self.assert_replies_lead(f"p{latest}", 20)

    def test_sigterm_leaves_a_profile_and_ends_the_program_as_ever(self) -> None:
        for habit, status in ("plain", -signal.SIGTERM), ("handler", signal.SIGTERM + 1):
            for markers in "1", "2":
                server, _ = self.serve("--profile", "profile", SERVER, habit, GC_MARKERS=markers)
                server.terminate()
                self.assertEqual(server.wait(), status)
                self.assert_replies_lead("profile", 8)

    def test_the_profile_on_disk_catches_up_unasked(self) -> None:
        self.serve("--profile", "profile", SERVER, "wide")
        self.wait_until(
            lambda: read_profile(self.folder / "profile")["alloc_space"]["main"] > 8 * MIB
        )

    def test_a_forked_child_answers_in_files_of_its_own(self) -> None:
        server, child = self.serve(*BOTH, SERVER, "daemon")
        self.assertNotEqual(child, str(server.pid))
        self.assertIn(f"of process {child},", self.snapshot(child, f"report.{child}"))
        self.assertEqual((self.folder / "report").read_text(), "")

    def test_a_process_still_ends_with_its_last_thread(self) -> None:
        server, process = self.serve(*BOTH, SERVER, "threads")
        self.assertIn("variable cache in", self.snapshot(process))
        self.assertEqual(server.communicate(), ("", ""))
        self.assertEqual(server.returncode, 0)

    def test_the_call_needs_no_setting(self) -> None:
        self.assertEqual(self.tamis_run(SERVER, "call", "report").returncode, 0)
        self.assertRegex((self.folder / "report").read_text(), "33.0 MiB .* variable cache in")

    def test_requests_need_no_descriptor_and_are_the_owners_alone(self) -> None:
        _, process = self.serve(*BOTH, SERVER)
        self.snapshot(process)
        for descriptor in Path(f"/proc/{process}/fd").iterdir():
            self.assertNotIn(
                "socket", os.path.realpath(descriptor) if int(descriptor.name) > 2 else ""
            )
        if os.getuid() == 0:
            self.folder.chmod(0o755)
            command = [shutil.copy(TAMIS_RUN, self.folder), "--snapshot", process]
            asked = subprocess.run(command, user=65534, capture_output=True, text=True)
            self.assertEqual(asked.returncode, 125)
            self.assertIn("Operation not permitted", asked.stderr)

    def test_a_process_that_takes_no_snapshots_is_left_alone(self) -> None:
        server, process = self.serve(SERVER)
        self.assertIn("takes no snapshots", self.tamis_run("--snapshot", process).stderr)
        server.communicate()
        self.assertEqual(server.returncode, 0)

    def test_a_snapshot_that_cannot_be_written_fails_and_the_next_is_tried(self) -> None:
        (self.folder / "in").mkdir()
        _, process = self.serve("--retention", "in/report", SERVER)
        shutil.rmtree(self.folder / "in")
        self.assertIn("could not write", self.tamis_run("--snapshot", process).stderr)
        (self.folder / "in").mkdir()
        self.assertIn("variable cache in", self.snapshot(process, "in/report"))

    def test_bad_options_are_refused(self) -> None:
        for message, *arguments in [
            ("--every takes a time", "--every", "0", *BOTH, SERVER),
            ("--every takes a time", "--every", "soon", *BOTH, SERVER),
            ("--every needs", "--every", "1min", SERVER),
            ("need different files", "--profile", "a", "--retention", "a", SERVER),
            ("cannot write the retention report", "--retention", "no/file", SERVER),
            ("takes a process number, not '-1'", "--snapshot", "-1"),
            ("takes a process number, not '0'", "--snapshot", "0"),
            ("and nothing else", "--snapshot", "2147483647", SERVER),
            ("No such process", "--snapshot", "2147483647"),
        ]:
            refused = self.tamis_run(*arguments)
            self.assertEqual(refused.returncode, 125, arguments)
            self.assertIn(message, refused.stderr)


unittest.main(argv=sys.argv[:1] + sys.argv[4:])
