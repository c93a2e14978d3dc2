#!/usr/bin/env python3
"""Check the C and C++ blocks of the README and the manual against an installation.

A block with a main is built as it stands, and run. Any other must be an excerpt of an example,
or compile after the usual headers, either as a file or as the body of a function.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"^ *```(c|cpp|c\+\+)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
USUAL_HEADERS = "assert.h stdbool.h stdint.h stdio.h stdlib.h string.h tamis.h ucontext.h"


def output_of_failure(command: list[str], text: str = "") -> str:
    done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=120)
    return f"status {done.returncode}\n{done.stdout}{done.stderr}" if done.returncode else ""


def squeeze(code: str) -> str:
    return " ".join(code.split())


def find_fault(language: str, code: str, examples: str) -> str:
    compiler = ["gcc", "-xc"] if language == "c" else ["g++", "-xc++"]
    compiler += ["-", "-Wall", "-Werror", f"-I{os.environ['TAMIS_INCLUDEDIR']}/tamis"]
    if re.search(r"^int main\(", code, re.MULTILINE):
        lib = os.environ["TAMIS_LIBDIR"]
        link = ["-O2", "-o", "block", f"-L{lib}", f"-Wl,-rpath,{lib}", "-ltamis", "-pthread"]
        return output_of_failure(compiler + link, code) or output_of_failure(["./block"])
    if squeeze(code) in examples:
        return ""
    compiler += ["-fsyntax-only", "-Wno-unused"]
    compiler += [f"-include{header}" for header in USUAL_HEADERS.split()]
    as_file = output_of_failure(compiler, code)
    as_body = as_file and output_of_failure(compiler, f"void body(void) {{ {code}\n}}")
    return as_body and f"as a file: {as_file}as a function's body: {as_body}"


def main() -> int:
    examples = squeeze("".join(p.read_text() for p in ROOT.glob("examples/**/*.[ch]")))
    checked = failed = 0
    for page in [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]:
        text = page.read_text()
        for block in BLOCK.finditer(text):
            checked += 1
            if fault := find_fault(block[1], block[2], examples):
                line = text.count("\n", 0, block.start()) + 1
                print(f"FAIL {page.relative_to(ROOT)}:{line}: {fault}")
                failed += 1
    print(f"{checked} blocks, {failed} failed")
    return int(failed > 0 or checked == 0)


if __name__ == "__main__":
    sys.exit(main())
