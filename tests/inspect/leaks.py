#!/usr/bin/env python3
"""Checks tamis-run --leaks from an installation, and its answers against other checkers'."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from profiles import read_profile

HERE = Path(__file__).resolve().parent
TAMIS_RUN = f"{os.environ['TAMIS_BINDIR']}/tamis-run"
SUMMARY = r"leaked (\d+) bytes? in (\d+) blocks? directly, and (\d+) bytes? in (\d+) blocks?"
BUILDS = {
    "leaky": ["gcc", "-O2", "-fomit-frame-pointer"],
    "unoptimised": ["gcc", "-O0", "-no-pie"],
    "emulated": ["clang", "-O1", "-femulated-tls"],
}


def run(*command: str, **settings: str) -> subprocess.CompletedProcess[str]:
    environment = os.environ | settings
    return subprocess.run(command, env=environment, capture_output=True, text=True, input="")


def build(name: str, *command: str, source: str = "leaky.c") -> None:
    flags = ["-D_GNU_SOURCE", "-pthread", str(HERE / source), "-ldl", "-o", name]
    subprocess.run([*command, *flags], check=True)


def check(*arguments: str, **settings: str) -> subprocess.CompletedProcess[str]:
    return run(TAMIS_RUN, "--leaks", *arguments, **settings)


def leaks(report: str) -> list[str]:
    """The heading of each leak, with the function that allocated it."""
    found = re.findall(r"^(\w+) leak of (.*), allocated by\n    (.*)  \(", report, re.MULTILINE)
    return [f"{sort} {amount}: {function}" for sort, amount, function in found]


def total(pattern: str, report: str) -> tuple[int, int]:
    """Sums the pairs of bytes and blocks that a pattern finds."""
    found = re.findall(pattern, re.sub(r"(?<=\d),(?=\d)", "", report))
    numbers = [int(each) for match in found for each in match]
    return sum(numbers[::2]), sum(numbers[1::2])


def setUpModule() -> None:
    for name, command in BUILDS.items():
        build(name, *command)


class Leaks(unittest.TestCase):
    def test_direct_leaks_come_largest_first_and_apart_from_what_they_hold(self) -> None:
        for program in BUILDS:
            got = check(f"./{program}", "shapes")
            found = leaks(got.stderr)
            self.assertEqual(
                found[:6],
                [
                    "Direct 16 bytes in 1 block, holding 10144 bytes in 19 blocks: new_link",
                    "Direct 300 bytes in 3 blocks: lose",
                    "Direct 36 bytes in 1 block, holding 80 bytes in 2 blocks: lose_holder_of_ring",
                    "Direct 24 bytes in 1 block, holding 24 bytes in 1 block (1 cycle): lose_ring",
                    "Indirect 10000 bytes in 10 blocks: new_item",
                    "Indirect 144 bytes in 9 blocks: new_link",
                ],
            )
            self.assertRegex(got.stderr, r"new_item .*\n +new_link .*\n +lose_list .*\n +shapes ")
            self.assertEqual(re.findall(SUMMARY, got.stderr), [("376", "6", "10248", "22")])
            self.assertEqual(got.returncode, 0)

    def test_every_allocating_call_has_its_size_and_caller(self) -> None:
        report = check("./leaky", "family").stderr
        self.assertEqual(
            leaks(report),
            [
                "Direct 3000000 bytes in 1 block: family",
                "Direct 128 bytes in 1 block: family",
                "Direct 11 bytes in 1 block: family",
                "Direct 5 bytes in 1 block: strdup",
                "Direct 0 bytes in 1 block: family",
            ],
        )
        self.assertIn("1 block, whose stack was lost to a write past the block's end", report)

    def test_a_long_list_is_one_leak(self) -> None:
        self.assertIn("holding 15999984 bytes in 999999", check("./leaky", "long_list").stderr)

    def test_tls_keys_mappings_and_running_threads_hold_blocks(self) -> None:
        for program in BUILDS:
            got = check("--leak-status=9", f"./{program}", "holders")
            self.assertRegex(got.stderr, r"^Tamis: process \d+ \(.*\) has no leaks$")
            self.assertEqual(got.returncode, 0)
            both = check(f"./{program}", "one", "holders").stderr
            self.assertEqual(leaks(both), ["Direct 701 bytes in 1 block: lose"])

    def test_a_modules_tls_holds_a_block_until_it_is_overwritten(self) -> None:
        build("keeper.so", "g++", "-O2", "-shared", "-fPIC", source="leaky_module.cpp")
        report = check("./leaky", "module_tls").stderr
        self.assertEqual(leaks(report), ["Direct 1001 bytes in 1 block: keep"])

    def test_a_pointer_may_have_a_tag_or_be_just_past_a_block_but_no_further(self) -> None:
        self.assertEqual(
            leaks(check("./leaky", "edges").stderr),
            [
                "Direct 32 bytes in 1 block, holding 1104 bytes in 1 block: edges",
                "Direct 1103 bytes in 1 block: edges",
                "Indirect 1104 bytes in 1 block: edges",
            ],
        )

    def test_stale_stacks_hide_nothing(self) -> None:
        for program in BUILDS:
            report = check(f"./{program}", "ended", "litter").stderr
            self.assertEqual(re.findall(r"leak of (\d+)", report), ["401", "302", "301"])

    def test_the_caller_of_exit_still_holds_its_blocks(self) -> None:
        got = check("--leak-status=9", "./leaky", "exits")
        self.assertEqual((got.returncode, leaks(got.stderr)), (3, []))

    def test_the_check_follows_exit_handlers_and_loses_no_output(self) -> None:
        got = check("--leak-status", "23", "./leaky", "late")
        self.assertEqual(leaks(got.stderr), ["Direct 501 bytes in 1 block: late"])
        self.assertEqual((got.returncode, got.stdout), (23, "buffered"))

    def test_each_child_reports_its_own_leaks_only(self) -> None:
        report = check("./leaky", "children").stderr
        self.assertEqual([each[0] for each in re.findall(SUMMARY, report)], ["602", "701", "601"])
        self.assertNotIn("no leaks", report)
        for shell in "sh", "bash":
            script = "cd /; $0 one; $0; $0 late; exit"
            os.mkdir(shell)
            check("--leak-report", f"{shell}/r", shell, "-c", script, os.path.abspath("leaky"))
            files = [path.read_text() for path in Path(shell).glob("r.*")]
            self.assertEqual(sorted(total(SUMMARY, text)[0] for text in files), [501, 701])

    def test_unloaded_modules_keep_their_names_in_cpp(self) -> None:
        module = ["g++", "-O2", "-shared", "-fPIC"]
        build("first.so", *module, source="leaky_module.cpp")
        build("second.so", *module, "-DSHELF=Crate", "-DBYTES=902", source="leaky_module.cpp")
        report = check("./leaky", "modules", "moves").stderr
        for size, name, file in (2706, "Crate", "second"), (2403, "Shelf", "first"):
            self.assertRegex(
                report,
                rf"of {size} bytes in 3 blocks, allocated by\n( +operator new.*\n)+"
                rf" +shop::{name}<char>::restock\(int\).*  \({os.getcwd()}/{file}.so\+0x\w+\)\n"
                r" +enter .*\n +modules ",
            )
        self.assertEqual(len(leaks(report)), 2, report)

    def test_a_stripped_program_has_offsets_that_addr2line_reads(self) -> None:
        subprocess.run(["strip", "leaky", "-o", "odd\x1b[2J\nname"], check=True)
        report = check("./odd\x1b[2J\nname", "one").stderr
        offset = re.findall(r"allocated by\n +\?  \(/.*/odd\?\[2J\?name\+(0x\w+)\)", report)
        self.assertEqual(run("addr2line", "-fe", "leaky", *offset).stdout.split()[0], "lose")

    def test_the_report_reaches_the_first_standard_error(self) -> None:
        self.assertIn("701 bytes", check("./leaky", "one", "closes").stderr)
        self.assertEqual(Path("data").read_text(), "")
        run("sh", "-c", '"$0" --leaks ./leaky one closes_all 2>errors', TAMIS_RUN)
        self.assertIn("701 bytes", Path("errors").read_text())
        got = run("sh", "-c", '"$0" --leak-status 5 ./leaky one 2>&-', TAMIS_RUN)
        self.assertEqual((got.returncode, got.stdout), (5, ""))

    def test_a_pipe_with_no_reader_does_not_kill_the_program(self) -> None:
        reader, writer = os.pipe()
        os.close(reader)
        self.assertEqual(subprocess.call([TAMIS_RUN, "--leaks", "./leaky"], stderr=writer), 0)
        os.close(writer)

    def test_files_stay_where_they_were_asked_for(self) -> None:
        got = check("--leak-report=text", "--leak-profile=profile", "./leaky", "shapes", "moves")
        self.assertEqual(got.stderr, "")
        self.assertEqual(total(SUMMARY, Path("text").read_text()), (10624, 28))
        profile = read_profile(Path("profile"))
        self.assertEqual(profile["leaked_space"]["new_link"], 160)
        self.assertEqual(profile["direct_objects"]["lose"], 3)
        self.assertEqual(profile["indirect_space"]["new_item"], 10000)

    def test_a_report_that_cannot_be_saved_is_printed(self) -> None:
        report = check("--leak-report=/dev/full", "./leaky", "one").stderr
        self.assertRegex(report, '(?s)leak report to "/dev/full": No space.*701 bytes')

    def test_the_depth_can_be_set(self) -> None:
        report = check("./leaky", "one", TAMIS_LEAK_FRAMES="1").stderr
        self.assertRegex(report, r"allocated by\n +lose .*\n\n")
        self.assertIn("ignoring TAMIS_LEAK_FRAMES", check("./leaky", TAMIS_LEAK_FRAMES="0").stderr)

    def test_a_program_that_cannot_be_checked_is_not_called_clean(self) -> None:
        got = run(
            "./leaky", LD_PRELOAD=f"{os.environ['TAMIS_LIBDIR']}/libtamis.so.0", TAMIS_LEAKS="1"
        )
        self.assertIn("cannot be checked for leaks: its malloc is not Tamis's", got.stderr)

    def test_bad_options_are_refused(self) -> None:
        for message, *arguments in [
            *(("from 1 to 255", f"--leak-status={bad}") for bad in ("0", "256", "-1", "2x", "")),
            ("cannot write the leak report", "--leak-report=no/file"),
            ("Is a directory", "--leak-profile=."),
            ("need different files", "--leak-report=same", "--leak-profile=same"),
            ("would free the leaks", "--malloc=collect"),
        ]:
            got = check(*arguments, "./leaky")
            self.assertEqual(got.returncode, 125, arguments)
            self.assertIn(message, got.stderr)

    @unittest.skipUnless(shutil.which("valgrind"), "there is no Valgrind")
    def test_valgrind_finds_the_same(self) -> None:
        for command in ["./unoptimised", "shapes"], ["sort", "/dev/null"], ["git", "--version"]:
            theirs = run("valgrind", "--run-libc-freeres=no", *command).stderr
            if "HEAP SUMMARY" not in theirs:
                self.skipTest("Valgrind does not run here")
            self.assertEqual(
                total(SUMMARY, check(*command).stderr),
                total(r"(?:definitely|indirectly) lost: (\d+) bytes in (\d+) blocks", theirs),
                command,
            )

    def test_leak_sanitizer_finds_the_same(self) -> None:
        build("sanitized", "gcc", "-O0", "-fsanitize=leak")
        # Without stacks and registers, where it may find stale pointers.
        theirs = run("./sanitized", "shapes", LSAN_OPTIONS="use_stacks=0:use_registers=0").stderr
        if "SUMMARY" not in theirs:
            self.skipTest("LeakSanitizer may not trace here")
        self.assertEqual(
            total(SUMMARY, check("./unoptimised", "shapes").stderr),
            total(r"(\d+) byte\(s\) leaked in (\d+) allocation", theirs),
        )


unittest.main()
