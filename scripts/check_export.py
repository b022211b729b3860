#!/usr/bin/env python3
"""Check `ailurus export` against Panda3D 1.10 itself.

Usage: xvfb-run -a python scripts/check_export.py AILURUS [DIRECTORY...] [--core] [--out DIR]

The shaders of each parity case are exported, Panda3D draws the case from the GLSL, and the image is compared with the
reference, which Panda3D drew from the Cg. The run fails if an image differs, or if the exporter rejects a case that
EXPECTED_REJECTIONS does not list. It needs panda3d, pillow and numpy.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Any

import panda3d.core as p3d

PARITY_DIRECTORY = Path(__file__).resolve().parent.parent / "tests" / "parity"
sys.path.insert(0, str(PARITY_DIRECTORY))

import compare
import oracle

# The shaders that read something that Panda3D does not supply to GLSL, with the parameter that the error must name.
EXPECTED_REJECTIONS = {
    "attr_pointparams": "attr_pointparams",
    "plane": "plane_cut",
    "sys_sizes": "sys_pixelsize",
    "texpad_texpix": "texpad_image",
    "texscale_texcolor_texconst": "texcolor_0",
    "vtx_texcoord_by_name": "vtx_texcoord_alt",
}
# The cases in which other nodes are lit by Panda3D's shader generator, which writes Cg and so fails on a core profile.
GENERATOR_CASES = {"shadow_inputs"}


class RejectedError(Exception):
    """The exporter rejected a shader, as expected."""


def export_step(step: dict[str, Any], executable: Path, source: Path, directory: Path) -> dict[str, Any]:
    """Return `step`, or if it sets a Cg shader, a step that sets the GLSL that is exported to `directory`."""
    if step["op"] != "set_shader":
        return step
    shader = source if step["file"] == "$case" else source.parent / step["file"]
    command: list[str | Path] = [executable, "export", shader, "-o", directory]
    result = subprocess.run(command, check=False, capture_output=True, text=True)
    if result.returncode != 0:
        parameter = EXPECTED_REJECTIONS.get(shader.stem)
        if parameter and result.returncode == 1 and f"`{parameter}`" in result.stderr:
            raise RejectedError(parameter)
        raise RuntimeError(result.stderr)
    paths = [directory / f"{shader.stem}{extension}" for extension in oracle.GLSL_STAGES]
    files = [str(path) for path in paths if path.exists()]
    return {"op": "set_glsl_shader", "node": step["node"], "files": files, "priority": step.get("priority", 0)}


def check_case(device: oracle.Device, executable: Path, source: Path, steps_file: Path, directory: Path) -> str:
    """Draw one case into `directory`, and return `matched`, `rejected` or `failed`."""
    name = f"{source.parent.name}/{source.stem}"
    case = json.loads(steps_file.read_text())
    image_path = directory / f"{source.stem}.png"
    try:
        case["steps"] = [export_step(step, executable, source, directory) for step in case["steps"]]
        directory.mkdir(parents=True, exist_ok=True)
        device.render_case(case, source).save(image_path)
        mismatch = compare.describe_mismatch(source.with_suffix(".png"), image_path)
    except RejectedError as error:
        print(f"REJECTED {name}: {error}")
        return "rejected"
    except (RuntimeError, AssertionError) as error:
        mismatch = str(error)
    if mismatch:
        print(f"FAILED {name}: {mismatch}")
    return "failed" if mismatch else "matched"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("executable", type=Path, metavar="AILURUS")
    parser.add_argument("directories", nargs="*", type=Path, metavar="DIRECTORY", help="default: language and inputs")
    parser.add_argument("--core", action="store_true", help="draw with a core profile, without GENERATOR_CASES")
    parser.add_argument("--out", type=Path, metavar="DIR", help="keep the GLSL and the images here")
    args = parser.parse_args()
    if args.core:
        p3d.load_prc_file_data("", "gl-version 3 3")
    failure_count = 0
    with tempfile.TemporaryDirectory() as temporary_directory, closing(oracle.Device()) as device:
        print(device.host.get_gsg().driver_version)
        for directory in args.directories or [PARITY_DIRECTORY / "language", PARITY_DIRECTORY / "inputs"]:
            output_directory = Path(args.out or temporary_directory).resolve() / directory.name
            outcomes = Counter(
                check_case(device, args.executable.resolve(), source, steps_file, output_directory)
                for source, steps_file in oracle.find_cases(directory.resolve())
                if not (args.core and source.stem in GENERATOR_CASES)
            )
            counts = ", ".join(f"{outcomes[outcome]} {outcome}" for outcome in ("matched", "rejected", "failed"))
            print(f"{directory.name}: {counts}")
            failure_count += outcomes["failed"]
    return int(failure_count > 0)


if __name__ == "__main__":
    sys.exit(main())
