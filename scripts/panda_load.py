"""The Panda3D counterpart of benches/load.rs. Requires `pip install panda3d panda3d-gltf` and an X server.

    GALLIUM_NOOP=1 GALLIUM_THREAD=0 xvfb-run -a python scripts/panda_load.py DIR

Times the loading of every model in DIR with all caches off, and then the crowd: once as Panda3D animates by
default, and once with skinning on the GPU. Prints one JSON line for each.

With `bam` after DIR, it instead writes three bam files to DIR/bam, and times every file there.
"""

import json
import math
import statistics
import sys
import time
from array import array
from collections.abc import Callable
from functools import partial
from itertools import chain
from pathlib import Path

import panda3d.core as p
from direct.actor.Actor import Actor
from direct.showbase.ShowBase import ShowBase

CONFIG = """
window-type offscreen
win-size 800 600
sync-video false
gl-finish true
audio-library-name null
model-cache-dir
"""
VERTEX_SHADER = """#version 330
uniform mat4 p3d_ModelViewProjectionMatrix, p3d_TransformTable[26];
in vec4 p3d_Vertex, transform_weight;
in uvec4 transform_index;
in vec2 p3d_MultiTexCoord0;
out vec2 uv;
void main() {
    mat4 skin = mat4(0.0);
    for (int i = 0; i < 4; i++) skin += p3d_TransformTable[transform_index[i]] * transform_weight[i];
    gl_Position = p3d_ModelViewProjectionMatrix * skin * p3d_Vertex;
    uv = p3d_MultiTexCoord0;
}"""
FRAGMENT_SHADER = """#version 330
uniform sampler2D p3d_Texture0;
in vec2 uv;
out vec4 color;
void main() { color = texture(p3d_Texture0, uv); }"""


def measure_median(
    scene: str, variant: str, warm_up_count: int, iteration_count: int, run_iteration: Callable[[], object]
) -> None:
    times = []
    for _ in range(warm_up_count + iteration_count):
        wall_start = time.perf_counter()
        cpu_start = time.process_time()
        run_iteration()
        times.append((time.perf_counter() - wall_start, time.process_time() - cpu_start))
    wall_ms, cpu_ms = (round(1000 * statistics.median(column), 3) for column in zip(*times[warm_up_count:]))
    print(json.dumps({"scene": scene, "variant": variant, "median_ms": wall_ms, "cpu_ms": cpu_ms}), flush=True)


def load_model(base: ShowBase, path: Path) -> p.NodePath:
    p.TexturePool.release_all_textures()
    return base.loader.load_model(p.Filename.from_os_specific(str(path.resolve())), noCache=True)


def benchmark_crowd(base: ShowBase, skins_on_gpu: bool) -> None:
    model = load_model(base, Path(__file__).parent.parent / "models/red-panda.glb")
    # panda3d-gltf makes this mesh a sibling of its Character node, and an Actor keeps only that node's descendants.
    model.find("**/+GeomNode").reparent_to(model.find("**/+Character"))
    prototype = Actor(model)
    root = base.render.attach_new_node("crowd")
    if skins_on_gpu:
        attrib = p.ShaderAttrib.make(p.Shader.make(p.Shader.SL_GLSL, VERTEX_SHADER, FRAGMENT_SHADER))
        root.set_attrib(attrib.set_flag(p.ShaderAttrib.F_hardware_skinning, True))
    actors = [Actor(other=prototype) for _ in range(500)]
    for i, actor in enumerate(actors):
        actor.reparent_to(root)
        actor.set_pos(8 * (i % 25 - 12), 14 * (i // 25 - 10), 0)
        actor.set_blend(frameBlend=True)
        actor.set_play_rate(0.75 + 0.001 * i, "walk")
        actor.loop("walk")
    measure_median("crowd", "panda gpu skinning" if skins_on_gpu else "panda", 5, 30, base.graphicsEngine.render_frame)
    root.remove_node()


def make_grid(quads_per_side: int) -> p.GeomNode:
    """Returns a rippled square with normals and texture coordinates."""
    side = quads_per_side + 1
    data = p.GeomVertexData("grid", p.GeomVertexFormat.get_v3n3t2(), p.Geom.UH_static)
    rows = ((x, y, math.sin(x + y), 0, 0, 1, x / side, y / side) for y in range(side) for x in range(side))
    data.modify_array(0).modify_handle().copy_data_from(array("f", chain.from_iterable(rows)))
    corners = (y * side + x for y in range(quads_per_side) for x in range(quads_per_side))
    indices = chain.from_iterable((i, i + 1, i + side, i + 1, i + side + 1, i + side) for i in corners)
    has_short_indices = side * side < 0xFFFF
    triangles = p.GeomTriangles(p.Geom.UH_static)
    triangles.set_index_type(p.Geom.NT_uint16 if has_short_indices else p.Geom.NT_uint32)
    triangles.modify_vertices().modify_handle().copy_data_from(array("H" if has_short_indices else "I", indices))
    geom = p.Geom(data)
    geom.add_primitive(triangles)
    node = p.GeomNode("grid")
    node.add_geom(geom)
    return node


def make_level(mesh_count: int) -> p.NodePath:
    """Returns groups of distinct meshes with 128 triangles, each with a transform, a tag and one of 20 colours."""
    level = p.NodePath(p.ModelRoot("level"))
    for index in range(mesh_count):
        if index % 10 == 0:
            group = level.attach_new_node(f"group{index // 10}")
        mesh = group.attach_new_node(make_grid(8))
        mesh.set_pos_hpr(index % 100, index // 100, 0, index, 0, 0)
        mesh.set_color(index % 20 / 20, 1, 1, 1)
        mesh.set_tag("index", str(index))
    return level


def benchmark_bam(base: ShowBase, directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    models = {"level-20": make_level(20), "level-5000": make_level(5000), "grid-1m": p.NodePath(make_grid(708))}
    while models:
        name, model = models.popitem()
        model.write_bam_file(p.Filename.from_os_specific(str(directory.resolve() / f"{name}.bam")))
    del model
    for path in sorted(path for path in directory.iterdir() if path.is_file()):
        measure_median(path.name, "panda", 0, 21, partial(load_model, base, path))


def main() -> None:
    p.load_prc_file_data("", CONFIG)
    base = ShowBase()
    if sys.argv[2:] == ["bam"]:
        benchmark_bam(base, Path(sys.argv[1]) / "bam")
        return
    for path in sorted(path for path in Path(sys.argv[1]).iterdir() if path.is_file()):
        measure_median(path.name, "panda", 0, 3, partial(load_model, base, path))

    clock = p.ClockObject.get_global_clock()
    clock.mode = p.ClockObject.M_non_real_time
    clock.dt = 1 / 60
    base.camLens.set_min_fov(60)
    base.camLens.set_near_far(1, 1000)
    base.cam.set_pos(0, -250, 250)
    base.cam.look_at(0, 0, 0)
    for skins_on_gpu in (False, True):
        benchmark_crowd(base, skins_on_gpu)


if __name__ == "__main__":
    main()
