#!/usr/bin/env python3
"""Follows the walks of docs/leaks.md from an installation, as a reader would.

Each C block is saved under the name in its first comment. The commands of each console block run in
one shell, and must print the lines that the page shows, in order. `...` stands for any lines.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs/leaks.md"


def essence(line: str) -> str:
    """Drops what differs from run to run: folders, addresses and, but for leaks, numbers."""
    line = re.sub(r"0x\w+", "0x", re.sub(r"/\S*/", "", " ".join(line.split())))
    return line if " leak of " in line else re.sub(r"[\d.]*\d", "N", line)


def follow(walk: str) -> str:
    """Returns what is wrong, or nothing."""
    lines = walk.splitlines()
    script = "\n".join(line[2:] for line in lines if line.startswith("$ "))
    libraries = os.environ["TAMIS_LIBDIR"]
    settings = {
        "PATH": f"{os.environ['TAMIS_BINDIR']}:{os.environ['PATH']}",
        "CPATH": f"{os.environ['TAMIS_INCLUDEDIR']}/tamis",
        "LIBRARY_PATH": libraries,
        "PKG_CONFIG_PATH": f"{libraries}/pkgconfig",
    }
    printed = subprocess.run(
        ["bash", "-c", f"exec 2>&1\n{script}"],
        env=os.environ | settings,
        stdout=subprocess.PIPE,
        text=True,
    ).stdout
    rest = map(essence, printed.splitlines())
    for line in lines:
        if not line.startswith("$ ") and line.strip() != "..." and essence(line) not in rest:
            return f"The page shows\n{line}\nbut the commands printed\n{printed}"
    return ""


def main() -> int:
    text = PAGE.read_text()
    for code, name in re.findall(r"```c\n(// (\S+)\n.*?)```", text, re.DOTALL):
        Path(name).write_text(code)
    walks = re.findall(r"```console\n(.*?)```", text, re.DOTALL)
    faults = [fault for fault in map(follow, walks) if fault]
    print(*faults, f"{len(walks)} walks, {len(faults)} failed", sep="\n")
    return int(bool(faults) or len(walks) < 3)


if __name__ == "__main__":
    sys.exit(main())
