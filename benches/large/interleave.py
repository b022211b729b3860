#!/usr/bin/env python3
"""Runs builds of the large scenes interleaved, and prints a table of each one's fastest round.

    python benches/large/interleave.py ailurus=PATH "bevy=PATH --occlusion" [--scenes NAME...] [-- OPTIONS]

Each variant is a label and a command. Variants with the same label compete, and the fastest is reported. OPTIONS are
passed to every command. README.md describes the method.
"""

from __future__ import annotations

import argparse
import json
import shlex
import subprocess
import sys
from typing import Any

SCENES = ["static", "moving", "materials", "lights", "shadows", "city", "crowd"]
FIELDS = ["wall_ms", "p99_ms", "cpu_ms", "gpu_wait_ms", "first_frame_ms", "rss_mib", "draw_calls"]
ResultRow = dict[str, Any]


def run_variant(command: str, scene: str, options: list[str], timeout: float) -> ResultRow | None:
    """Returns None if the command fails or exceeds `timeout` seconds."""
    executable, *flags = shlex.split(command)
    try:
        output = subprocess.check_output([executable, scene, *flags, *options], timeout=timeout)
    except subprocess.SubprocessError as error:
        print(error, file=sys.stderr)
        return None
    return {**json.loads(output.splitlines()[-1]), "flags": " ".join(flags)}


def main() -> None:
    separator_index = [*sys.argv, "--"].index("--")
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("variants", nargs="+", metavar="LABEL=COMMAND")
    parser.add_argument("--scenes", nargs="+", default=SCENES)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--timeout", type=float, default=300, help="the limit of one run, in seconds")
    args = parser.parse_args(sys.argv[1:separator_index])
    options = sys.argv[separator_index + 1 :]
    variants = [variant.split("=", 1) for variant in args.variants]

    print(f"| Scene | Variant | {' | '.join(FIELDS)} |\n|{'---|' * (len(FIELDS) + 2)}")
    for scene in args.scenes:
        rows_by_label: dict[str, list[ResultRow]] = {label: [] for label, _ in variants}
        for label, command in variants * args.rounds:
            if row := run_variant(command, scene, options, args.timeout):
                rows_by_label[label].append(row)
        for label, rows in rows_by_label.items():
            fastest = min(rows, key=lambda row: row["wall_ms"], default={"flags": "(failed)"})
            cells = [f"`{scene}`", f"{label} {fastest['flags']}".strip(), *(fastest.get(field, "") for field in FIELDS)]
            print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
