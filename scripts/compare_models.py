"""Compares ailurus's images of egg and bam files with Panda3D's. Requires `pip install panda3d numpy pillow`.

    xvfb-run -a python scripts/compare_models.py --ailurus target/release/ailurus --cache DIR GAME...

Each GAME is a model file, or a directory that is searched for models and is their model path. Both engines draw the
same view. A character is posed at the middle frame of its own clip, or of the first one in its directory that fits.
The score is the mean absolute difference, from 0 to 255, over the pixels that the model covers in either image.

Panda3D's images are cached. DIR also gets an image for each model: Panda3D's, ours, and their difference.
"""

import argparse
import hashlib
import json
import math
import os
import re
import subprocess
import sys
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import numpy as np
import panda3d.core as p
from direct.showbase.ShowBase import ShowBase
from PIL import Image

WIDTH, HEIGHT = 160, 120
FOV = 30
BACKGROUND = (51, 102, 153)
FRAMING_DIRECTION = (0.4, -1.0, 0.5)
MAX_SCORE = 3.0
MODEL_PATTERN = re.compile(r"\.(egg|bam)(\.pz)?$", re.IGNORECASE)
CONFIG = f"""
window-type offscreen
win-size {WIDTH} {HEIGHT}
color-bits 8 8 8
depth-bits 24
textures-power-2 none
bam-texture-mode fullpath
audio-library-name null
model-cache-dir
"""
# The rig of `--lights studio` for classic materials: the ambient colour, and each light's position and colour.
AMBIENT_COLOR = (0.24, 0.24, 0.26, 1)
DIRECTIONAL_LIGHTS = [
    ((-0.55, -0.65, 0.55), (0.7, 0.68, 0.64, 1)),
    ((0.8, -0.55, 0.15), (0.24, 0.25, 0.28, 1)),
    ((0.35, 0.7, 0.65), (0.36, 0.36, 0.36, 1)),
]


@dataclass
class Reference:
    """How Panda3D drew a model: the `ailurus render` options for the same view, or why there is no image."""

    options: list[str]
    skip_reason: str | None = None


def load_model(path: Path) -> p.NodePath | None:
    options = p.LoaderOptions(p.LoaderOptions.LF_no_cache | p.LoaderOptions.LF_report_errors)
    node = p.Loader.get_global_ptr().load_sync(p.Filename.from_os_specific(str(path)), options)
    return p.NodePath(node) if node else None


@cache
def load_clips(directory: Path) -> list[tuple[Path, p.AnimBundle]]:
    """Returns the first clip of each model file in `directory` that has one."""
    clips = []
    for path in sorted(path for path in directory.iterdir() if MODEL_PATTERN.search(path.name)):
        content = p.VirtualFileSystem.get_global_ptr().read_file(p.Filename.from_os_specific(str(path)), True)
        if re.search(rb"<Bundle>|AnimBundleNode", content) and (model := load_model(path)):
            clips += [(path, node.node().get_bundle()) for node in model.find_all_matches("**/+AnimBundleNode")][:1]
    return clips


def pose_character(model: p.NodePath, path: Path, controls: p.AnimControlCollection) -> list[str]:
    """Poses the character of `model` in mid-clip while `controls` exists, and returns the options that do the same."""
    character = model.find("**/+Character")
    if not character:
        return []
    skeleton = character.node().get_bundle(0)
    for clip_path, clip in sorted(load_clips(path.parent), key=lambda item: item[0] != path):
        if control := skeleton.bind_anim(clip, p.PartGroup.HMF_ok_wrong_root_name):
            frame = clip.get_num_frames() // 2
            control.pose(frame)
            controls.store_anim(control, "clip")
            character.node().force_update()
            return [f"--animation={clip.name if clip_path == path else clip_path}", f"--time={frame / clip.get_base_frame_rate()}"]
    return []


class PandaRenderer:
    def __init__(self, lights: str) -> None:
        p.load_prc_file_data("", CONFIG)
        self.base = ShowBase()
        self.base.set_background_color(*(channel / 255 for channel in BACKGROUND))
        self.base.camLens.set_min_fov(FOV)
        self.base.render.set_shader_auto()
        p.ClockObject.get_global_clock().mode = p.ClockObject.M_slave
        if lights == "studio":
            self.add_light(p.AmbientLight("ambient"), AMBIENT_COLOR)
            for position, color in DIRECTIONAL_LIGHTS:
                self.add_light(p.DirectionalLight("directional"), color).look_at(-p.Point3(*position))

    def add_light(self, light: p.Light, color: tuple[float, ...]) -> p.NodePath:
        light.set_color(color)
        node = self.base.render.attach_new_node(light)
        self.base.render.set_light(node)
        return node

    def frame_bounds(self, minimum: p.Point3, maximum: p.Point3) -> list[str]:
        """Points the camera at a box, and returns the options that do the same."""
        center = (minimum + maximum) / 2
        radius = (maximum - minimum).length() / 2
        distance = radius / math.sin(math.radians(FOV / 2))
        eye = center + p.Vec3(*FRAMING_DIRECTION).normalized() * distance
        self.base.cam.set_pos(eye)
        self.base.cam.look_at(center)
        self.base.camLens.set_near_far(distance - 2 * radius, distance + 2 * radius)
        return [f"--{name}={point.x},{point.y},{point.z}" for name, point in [("camera", eye), ("look-at", center)]]

    def draw_reference(self, path: Path, model_path: Path, image_path: Path) -> Reference:
        """Writes the image of a model. For an egg, it also writes a bam file beside the image."""
        p.get_model_path().clear_local_value()
        p.get_model_path().prepend_directory(p.Filename.from_os_specific(str(model_path)))
        p.TexturePool.release_all_textures()
        log = p.StringStream()
        p.Notify.ptr().set_ostream_ptr(log, False)
        model = load_model(path)
        p.Notify.ptr().set_ostream_ptr(None, False)
        if not model:
            return Reference([], "Panda3D cannot load it")
        if re.search(rb"Unable to find texture|couldn't read|Couldn't (open|read)", log.data):
            return Reference([], "Panda3D misses a texture")
        if ".egg" in path.name.lower():
            model.write_bam_file(p.Filename.from_os_specific(str(image_path.with_suffix(".bam"))))
        controls = p.AnimControlCollection()
        options = pose_character(model, path, controls)
        bounds = model.get_tight_bounds()
        if not bounds or bounds[0] == bounds[1]:
            return Reference([], "it has no visible geometry")
        options += self.frame_bounds(*bounds)
        model.reparent_to(self.base.render)
        self.base.graphicsEngine.render_frame()
        self.base.win.save_screenshot(p.Filename.from_os_specific(str(image_path)))
        model.remove_node()
        return Reference(options)


@cache
def get_renderer(lights: str) -> PandaRenderer:
    return PandaRenderer(lights)


def compute_score(expected_path: Path, actual_path: Path) -> float | None:
    """Returns `None` if both images are empty. Replaces the actual image by both images and their difference."""
    expected, actual = (np.asarray(Image.open(path).convert("RGB"), dtype=int) for path in (expected_path, actual_path))
    difference = np.abs(expected - actual)
    Image.fromarray(np.hstack([expected, actual, np.minimum(4 * difference, 255)]).astype(np.uint8)).save(actual_path)
    is_covered = (expected != BACKGROUND).any(axis=2) | (actual != BACKGROUND).any(axis=2)
    return float(difference[is_covered].mean()) if is_covered.any() else None


def compare_model(arguments: argparse.Namespace, path: Path, model_path: Path) -> tuple[float | None, str]:
    """Returns the score of a model, or `None` if it is skipped, and a line that describes the result."""
    digest = hashlib.sha256(f"{path} {path.stat().st_mtime} {arguments.lights}".encode()).hexdigest()[:8]
    stem = f"{re.sub(r'[^A-Za-z0-9]', '_', path.name)}-{digest}"
    reference_path = arguments.cache / f"{stem}.json"
    expected_path = reference_path.with_suffix(".png")
    if not reference_path.exists():
        reference = get_renderer(arguments.lights).draw_reference(path, model_path, expected_path)
        reference_path.write_text(json.dumps(asdict(reference)))
    reference = Reference(**json.loads(reference_path.read_text()))
    if reference.skip_reason:
        return None, reference.skip_reason
    actual_path = arguments.cache / f"{stem}-{'bam-' * arguments.as_bam}compared.png"
    bam_path = reference_path.with_suffix(".bam")
    command = [arguments.ailurus, "render", bam_path if arguments.as_bam and bam_path.exists() else path]
    command += [f"--size={WIDTH}x{HEIGHT}", f"--fov={FOV}", "--msaa=0", f"--lights={arguments.lights}"]
    command += [f"--background={','.join(str(channel / 255) for channel in BACKGROUND)}", f"--model-path={model_path}"]
    result = subprocess.run([*command, *reference.options, "-o", actual_path], capture_output=True, check=False)
    if result.returncode != 0:
        return math.inf, result.stderr.decode(errors="replace").strip()
    score = compute_score(expected_path, actual_path)
    if score is None:
        return None, "both images are empty"
    is_animated = any(option.startswith("--animation") for option in reference.options)
    return score, f"{actual_path.name} (animated)" if is_animated else actual_path.name


def find_models(game: Path, max_count: int | None) -> list[Path]:
    """Returns at most `max_count` models, in an order that is unrelated to their names but repeatable."""
    paths = [game] if game.is_file() else [path for path in game.rglob("*") if MODEL_PATTERN.search(path.name)]
    return sorted(sorted(paths, key=lambda path: hashlib.sha256(path.name.encode()).digest())[:max_count])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("games", nargs="+", type=Path, metavar="GAME")
    parser.add_argument("--ailurus", default="ailurus", help="the command to test")
    parser.add_argument("--cache", type=lambda text: Path(text).resolve(), required=True, metavar="DIR")
    parser.add_argument("--lights", choices=["none", "studio"], default="none")
    parser.add_argument("--as-bam", action="store_true", help="load the bam file that Panda3D wrote from each egg")
    parser.add_argument("--filter", default="", help="a regular expression that a model's path must contain")
    parser.add_argument("--max-per-game", type=int, metavar="N")
    arguments = parser.parse_args()
    # llvmpipe's 8-bit filtering rounds up, which brightens each mipmap level that it generates for Panda3D.
    os.environ["GALLIVM_PERF"] = "no_aos_sampling"
    arguments.cache.mkdir(parents=True, exist_ok=True)

    scores = []
    for game in (game.resolve() for game in arguments.games):
        for path in find_models(game, arguments.max_per_game):
            if re.search(arguments.filter, str(path)):
                score, description = compare_model(arguments, path, game if game.is_dir() else game.parent)
                label = "skipped" if score is None else f"{score:.2f}"
                print(f"{label:>7}  {path.relative_to(game.parent)}: {description}", flush=True)
                scores += [] if score is None else [score]
    match_count = sum(score < MAX_SCORE for score in scores)
    print(f"{match_count} of {len(scores)} differ by less than {MAX_SCORE:g}; the median is {np.median(scores):.2f}")
    return int(match_count < len(scores))


if __name__ == "__main__":
    sys.exit(main())
