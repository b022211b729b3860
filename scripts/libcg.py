"""Compares ailurus with NVIDIA's Cg compiler, which is the `libCg.so` in the `panda3d` wheel.

    libcg.py list DIR... > ENTRIES       lists every entry point that NVIDIA's compiler accepts
    libcg.py check ENTRIES AILURUS       translates each with the executable AILURUS, and validates the GLSL
    libcg.py time ENTRIES                times NVIDIA's compiler, for comparison with `cargo bench --bench translate`

ENTRIES has one tab-separated line for each entry point: stage, function, NVIDIA's profile and file.
"""

import argparse
import ctypes
import importlib.util
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CG_SOURCE = 4112
# The first profile that accepts a function determines its stage.
PROFILES = {"glslf": "fragment", "gp5fp": "fragment", "glslv": "vertex", "gp5vp": "vertex", "gp5gp": "geometry"}
EXTENSIONS = {"vertex": "vert", "geometry": "geom", "fragment": "frag"}
# A function is a candidate entry point if its signature has a semantic or its name matches ENTRY_NAME.
FUNCTION_PATTERN = re.compile(r"\w\s+(\w+)\s*\(([^{};]*)\{")
ENTRY_NAME = re.compile(r"main|shader|vert|frag|geom|_[vgf]p|_[vgp]s|[VGF]P|[VGP]S|C\dE\d")


class NvidiaCompiler:
    """NVIDIA's Cg compiler, called through ctypes."""

    def __init__(self) -> None:
        package = importlib.util.find_spec("panda3d")
        if package is None or package.origin is None:
            sys.exit("install the panda3d wheel, which holds libCg.so")
        self.cg = ctypes.CDLL(str(Path(package.origin).with_name("libCg.so")))
        self.cg.cgCreateContext.restype = ctypes.c_void_p
        self.cg.cgCreateProgram.restype = ctypes.c_void_p
        self.context = ctypes.c_void_p(self.cg.cgCreateContext())

    def can_compile(self, source: bytes, entry: str, profile: str) -> bool:
        """Returns whether `entry` compiles for `profile`. Includes are resolved from the working directory."""
        profile_id = self.cg.cgGetProfile(profile.encode())
        program = self.cg.cgCreateProgram(self.context, CG_SOURCE, source, profile_id, entry.encode(), None)
        if program:
            self.cg.cgDestroyProgram(ctypes.c_void_p(program))
        return self.cg.cgGetError() == 0 and bool(program)


def list_entries(directories: list[Path]) -> None:
    nvidia = NvidiaCompiler()
    candidates = (file for directory in directories for file in directory.rglob("*"))
    files = [file.resolve() for file in candidates if file.suffix in (".cg", ".cgfx", ".sha")]
    for file in sorted(files):
        os.chdir(file.parent)
        source = file.read_bytes()
        signatures = FUNCTION_PATTERN.findall(re.sub(r"//.*", "", source.decode("latin-1")))
        for entry in sorted({name for name, parameters in signatures if ":" in parameters or ENTRY_NAME.search(name)}):
            profile = next((name for name in PROFILES if nvidia.can_compile(source, entry, name)), None)
            if profile:
                print(PROFILES[profile], entry, profile, file, sep="\t", flush=True)


def check_entries(entries: list[list[str]], ailurus: str) -> None:
    with tempfile.TemporaryDirectory() as output_directory:
        descriptions = {}
        for index, (stage, entry, _, file) in enumerate(entries):
            command = [ailurus, "translate", file, "--stage", stage, "--entry", entry]
            run = subprocess.run(command, capture_output=True, check=False)
            if run.returncode:
                print(f"rejected: {entry} in {file}\n{run.stderr.decode()}")
                continue
            output = Path(output_directory, f"{index}.{EXTENSIONS[stage]}")
            output.write_bytes(run.stdout)
            descriptions[str(output)] = f"{entry} in {file}"
        log = subprocess.run(["glslangValidator", *descriptions], capture_output=True, text=True, check=False).stdout
    parts = re.split(r"^(\S+\.(?:vert|geom|frag))$", log, flags=re.MULTILINE)
    failures = [(name, messages) for name, messages in zip(parts[1::2], parts[2::2]) if "ERROR" in messages]
    for name, messages in failures:
        print(f"invalid: {descriptions[name]}{messages}")
    valid_count = len(descriptions) - len(failures)
    print(f"{valid_count} of {len(entries)} entry points translate and validate")
    sys.exit(valid_count != len(entries))


def time_entries(entries: list[list[str]]) -> None:
    nvidia = NvidiaCompiler()
    seconds = 0.0
    for _, entry, profile, file in entries:
        os.chdir(Path(file).parent)
        source = Path(file).read_bytes()
        start = time.process_time()
        nvidia.can_compile(source, entry, profile)
        seconds += time.process_time() - start
    print(f"{len(entries)} entry points, {seconds / len(entries) * 1000:.3f} ms each")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("list").add_argument("directories", nargs="+", type=Path)
    check_parser = commands.add_parser("check")
    check_parser.add_argument("entries", type=Path)
    check_parser.add_argument("ailurus")
    commands.add_parser("time").add_argument("entries", type=Path)
    arguments = parser.parse_args()
    if arguments.command == "list":
        list_entries(arguments.directories)
        return
    entries = [line.split("\t") for line in arguments.entries.read_text().splitlines()]
    if arguments.command == "check":
        check_entries(entries, arguments.ailurus)
    else:
        time_entries(entries)


if __name__ == "__main__":
    main()
