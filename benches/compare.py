#!/usr/bin/env python3
"""Runs the benchmark scenes interleaved with Panda3D, checks that both render the same image, and prints the table.

    xvfb-run -a python benches/compare.py [SCENE ...] [--rounds N] [--mode noop|full]

It requires the packages panda3d, pillow and numpy. README.md describes the method.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

BENCH_DIRECTORY = Path(__file__).resolve().parent
SCENES = ["static", "moving", "custom", "unique", "world", "churn", "transparent", "fill", "post", "startup"]
GRAPH_RUNS = ["graph:build", "graph:net", "graph:find"]
INSTANCED_SCENES = {"static", "moving", "custom"}
BASELINE_SCENES = INSTANCED_SCENES | {"unique", "world", "churn"}
MODES = {"noop": {"GALLIUM_NOOP": "1"}, "full": {}}
ResultRow = dict[str, Any]


def build_benchmark() -> str:
    """Builds the `scenes` benchmark and returns the path of its executable."""
    command = ["cargo", "bench", "--bench", "scenes", "--no-run", "--message-format", "json-render-diagnostics"]
    messages = map(json.loads, subprocess.check_output(command, cwd=BENCH_DIRECTORY).splitlines())
    return str(
        next(
            message["executable"]
            for message in messages
            if message.get("executable") and message["target"]["name"] == "scenes"
        )
    )


def run_benchmark(command: list[str], mode: str, output_directory: Path) -> ResultRow:
    output = subprocess.check_output([*command, "--save", str(output_directory)], env=dict(os.environ) | MODES[mode])
    row: ResultRow = json.loads(output)
    row["ms"] = row.get("cpu_ms", row["median_ms"])
    return row


def compare_images(actual_path: Path, expected_path: Path) -> tuple[str, bool]:
    """Returns the mean difference and outlier fraction as text, and whether both are within tolerance."""
    actual, expected = (
        np.asarray(Image.open(path).convert("RGB"), dtype=np.int16) for path in (actual_path, expected_path)
    )
    differences = np.abs(actual - expected)
    mean = differences.mean()
    outlier_fraction = (differences.max(axis=2) > 8).mean()
    return f"{mean:.2f}, {outlier_fraction:.3%}", bool(mean < 0.5 and outlier_fraction < 0.001)


def compare_engines(run: str, mode: str, round_count: int, executable: str, output_directory: Path) -> bool:
    """Prints the table row of `run`, and returns whether the engines' images match."""
    panda_command = [sys.executable, str(BENCH_DIRECTORY / "panda.py")]
    commands = {"ailurus": [executable, run], "plain": [*panda_command, run if ":" in run else f"{run}:plain"]}
    if run in INSTANCED_SCENES:
        commands["instanced"] = [*panda_command, f"{run}:instanced"]
    if run in BASELINE_SCENES:
        commands["limit"] = [executable, f"{run}:limit"]
    rounds = [
        {variant: run_benchmark(command, mode, output_directory / variant) for variant, command in commands.items()}
        for _ in range(round_count)
    ]
    fastest = {variant: min((rows[variant] for rows in rounds), key=lambda row: row["ms"]) for variant in commands}
    ailurus_row = fastest["ailurus"]
    panda_row = fastest["plain"]
    difference = ""
    images_match = True
    if mode == "full" and run in SCENES:
        image_path = output_directory / "ailurus" / f"{run}-plain.png"
        difference, images_match = compare_images(image_path, output_directory / "plain" / f"{run}-plain.png")
        if images_match and run in BASELINE_SCENES:
            _, images_match = compare_images(image_path, output_directory / "limit" / f"{run}-limit.png")
    cells = [
        f"`{run}`",
        mode,
        f"{ailurus_row['ms']:.3g}",
        f"{panda_row['ms']:.3g}",
        f"{panda_row['ms'] / ailurus_row['ms']:.1f}",
        *(f"{fastest[variant]['ms']:.3g}" if variant in fastest else "" for variant in ("instanced", "limit")),
        f"{ailurus_row['rss_mib']}, {panda_row['rss_mib']}",
        difference if images_match else f"**{difference}: different**",
    ]
    print(f"| {' | '.join(cells)} |", flush=True)
    return images_match


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("runs", nargs="*", metavar="SCENE", default=SCENES + GRAPH_RUNS)
    parser.add_argument("--rounds", type=int, default=3, help="the number of rounds; the lowest median is reported")
    parser.add_argument("--mode", choices=MODES, help="run only this mode")
    parser.add_argument("--executable", help="the path of a prebuilt `scenes` benchmark")
    args = parser.parse_args()
    executable = args.executable or build_benchmark()
    print("| Scene | Mode | Ours, ms | Panda3D | Ratio | Its `instanced` | Limit | Peak MiB | Images: mean, outliers |")
    print("|---|---|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as output_directory:
        modes = [args.mode] if args.mode else list(MODES)
        jobs = [(run, mode) for mode in modes for run in args.runs if run in SCENES or mode == modes[0]]
        results = [compare_engines(run, mode, args.rounds, executable, Path(output_directory)) for run, mode in jobs]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
