#!/usr/bin/env python3
"""Checks the profile, the timeline and the summary. Usage: outputs.py SUBJECT STATIC_SUBJECT"""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from collections import Counter
from pathlib import Path
from typing import Any

from profiles import read_profile

SUBJECT, STATIC_SUBJECT = (os.path.abspath(path) for path in sys.argv[1:3])
SHARE = 128 << 20


def pauses(path: Path) -> list[Any]:
    return [each for each in json.loads(path.read_bytes()) if each["name"].endswith("collection")]


class Outputs(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def launch(self, *command: str, **settings: str) -> subprocess.CompletedProcess[str]:
        environment = os.environ | {f"TAMIS_{name}": value for name, value in settings.items()}
        return subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, text=True, check=True
        )

    def test_profile_is_unbiased_and_tells_live_from_dead(self) -> None:
        def check(totals: Counter[str], site: str, expected: int) -> None:
            # A thousand samples: over five standard deviations.
            self.assertAlmostEqual(totals[site], expected, delta=SHARE * 0.18, msg=(site, totals))

        dead = ["garbage_small", "garbage_large", "turn_first", "turn_second"]
        dead += ["freed_at_once", "freed_in_batches", "listed"]
        for subject in SUBJECT, STATIC_SUBJECT:
            self.launch(subject, "sites", "early", PROFILE="late", PROFILE_PERIOD="128k")
            late = read_profile(self.folder / "late")
            for site in [*dead, "kept_to_the_end", "kept_for_a_while"]:
                check(late["alloc_space"], site, SHARE)
            self.assertGreater(late["alloc_space"]["grown"], SHARE * 0.82)
            for site in [*dead, "grown", "kept_for_a_while"]:
                self.assertLess(late["inuse_space"][site], SHARE / 100, site)
            check(late["inuse_space"], "kept_to_the_end", SHARE)
            check(late["peak_space"], "kept_for_a_while", SHARE)
            objects, space = late["alloc_objects"], late["alloc_space"]
            self.assertEqual(objects["garbage_small"] * 16, space["garbage_small"])

            early = read_profile(self.folder / "early")["alloc_space"]
            self.assertEqual(early["listed"], space["listed"])
            self.assertNotIn("kept_to_the_end", early)

    def test_trace_has_nested_phases_sizes_and_escaped_names(self) -> None:
        program = self.folder / 'odd "name\\\t'
        shutil.copy(STATIC_SUBJECT, program)
        self.launch(str(program), "threads", TRACE="trace")
        events = json.loads((self.folder / "trace").read_bytes().decode())
        names = [each["args"]["name"] for each in events if each["ph"] == "M"]
        self.assertIn(str(program), names)
        self.assertIn('a"b\\c\n\u00e9\ufffd\ufffd\ufffd', names)
        pause, *phases = (each for each in events if each["ph"] == "X")
        self.assertEqual(pause["name"], "full collection")
        self.assertEqual(" ".join(each["name"] for each in phases), "stop mark weak resume")
        self.assertEqual(phases[0]["ts"], pause["ts"])
        self.assertAlmostEqual(sum(each["dur"] for each in phases), pause["dur"], places=2)
        self.assertEqual(events[-1]["name"], "heap bytes")
        self.assertGreater(events[-1]["args"]["size"], events[-1]["args"]["live"])
        self.assertGreater(events[-1]["args"]["live"], 0)

    def test_children_get_files_of_their_own(self) -> None:
        forked, spawned = self.launch(SUBJECT, "family", TRACE="t", PROFILE="p").stdout.split()
        # A profile takes one more collection at exit.
        for suffix, collections in ("", 3), (f".{forked}", 4), (f".{spawned}", 6):
            self.assertEqual(len(pauses(self.folder / f"t{suffix}")), collections)
            self.assertIn("inuse_space", read_profile(self.folder / f"p{suffix}"))
        self.assertEqual(len(list(self.folder.iterdir())), 6)

    def test_a_name_may_place_the_process_number(self) -> None:
        forked, spawned = self.launch(SUBJECT, "family", TRACE="t-%p.json").stdout.split()
        self.assertEqual(len(pauses(self.folder / f"t-{forked}.json")), 3)
        self.assertEqual(len(pauses(self.folder / f"t-{spawned}.json")), 5)
        self.assertEqual(len(list(self.folder.iterdir())), 3)

    def test_an_unwritable_file_gets_one_message(self) -> None:
        for what in "profile", "trace":
            for path, cause in ("/nowhere/x", "No such file"), ("/dev/full", "No space left"):
                errors = self.launch(SUBJECT, "child", **{what.upper(): path}).stderr
                self.assertRegex(errors, f'^Tamis: cannot write the {what} to "{path}": {cause}.*$')

    def test_summary_agrees_with_the_call_and_the_trace(self) -> None:
        got = self.launch(SUBJECT, "stats", STATS="1", TRACE="trace")
        called = [int(word) for word in got.stdout.split()]
        printed = [int(word) for word in re.findall(r"\b\d+\b(?!%)", got.stderr)]
        self.assertEqual(printed[1 : 1 + len(called)], called)
        self.assertIn("ranges 4096,", got.stderr)
        self.assertEqual(called[-1], 8 << 10)
        durations = sorted(each["dur"] for each in pauses(self.folder / "trace"))
        self.assertEqual(called[0], len(durations))
        for percent, figure in zip((50, 90, 99, 100), called[3:7], strict=True):
            exact = durations[(len(durations) * percent + 99) // 100 - 1]
            self.assertAlmostEqual(figure, exact, delta=exact * 0.035 + 1)

    def test_nothing_is_written_unless_asked_for(self) -> None:
        self.assertEqual(self.launch(SUBJECT, "threads").stderr, "")
        self.assertEqual(list(self.folder.iterdir()), [])


unittest.main(argv=sys.argv[:1])
