"""Writes the files of the bam tests, and Panda3D's image of each scene. Requires `pip install panda3d==1.10.16`.

    xvfb-run -a python tests/load/bam/make.py
"""

import struct
from collections.abc import Callable
from pathlib import Path

import panda3d.core as p
import scenes
from direct.showbase.ShowBase import ShowBase

PIXELS_PER_CELL = 16
CONFIG = f"""
window-type offscreen
win-size {scenes.COLUMN_COUNT * PIXELS_PER_CELL} {scenes.ROW_COUNT * PIXELS_PER_CELL}
color-bits 8 8 8
depth-bits 24
stencil-bits 8
background-color 0 0 0
textures-power-2 none
audio-library-name null
model-cache-dir
"""
# The settings of each variant, by the suffix of its name. Panda3D 1.8 writes 6.30, 1.9 6.37 and 1.10 6.44 by default.
VARIANTS = {
    "": "",
    "-6.21": "bam-version 6 21",
    "-6.30": "bam-version 6 30",
    "-6.37": "bam-version 6 37",
    "-6.45": "bam-version 6 45",
    "-double": "bam-stdfloat-double true",
    "-big-endian": "bam-endian bigendian",
}


def get_filename(name: str) -> p.Filename:
    return p.Filename.from_os_specific(str(Path(__file__).resolve().parent / name))


def convert_colors_to_floats(root: p.NodePath) -> None:
    """Panda3D 1.10.16 leaves the one-byte components of a big-endian file uninitialised, so it must have none."""
    for path in root.find_all_matches("**/+GeomNode"):
        for geom in path.node().modify_geoms():
            data = geom.modify_vertex_data()
            vertex_format = p.GeomVertexFormat(data.format)
            vertex_format.remove_column("color")
            vertex_format.add_array(p.GeomVertexArrayFormat("color", 4, p.Geom.NT_float32, p.Geom.C_color))
            data.format = p.GeomVertexFormat.register_format(vertex_format)


def write_scene(build_scene: Callable[[p.NodePath], None], *suffixes: str) -> p.NodePath:
    """Writes a scene in the default format and in more variants, and returns it."""
    name = build_scene.__name__.removeprefix("build_")
    root = p.NodePath(p.ModelRoot(name))
    build_scene(root)
    for suffix in ("", *suffixes):
        if suffix == "-big-endian":
            convert_colors_to_floats(root)
        page = p.load_prc_file_data("", VARIANTS[suffix])
        assert root.write_bam_file(get_filename(f"{name}{suffix}.bam{'.pz' if suffix else ''}"))
        p.unload_prc_file(page)
    return root


def write_image(base: ShowBase, model: p.NodePath, name: str) -> None:
    model.reparent_to(base.render)
    base.graphicsEngine.render_frame()
    base.win.save_screenshot(get_filename(f"{name}.png"))
    model.detach_node()


def main() -> None:
    p.load_prc_file_data("", CONFIG)
    base = ShowBase()
    p.ClockObject.get_global_clock().mode = p.ClockObject.M_slave
    p.ClockObject.get_global_clock().frame_time = 0
    lens = p.OrthographicLens()
    lens.set_film_size(scenes.COLUMN_COUNT, scenes.ROW_COUNT)
    lens.set_near_far(1, 20)
    base.cam.node().set_lens(lens)
    base.cam.set_y(-10)

    write_image(base, write_scene(scenes.build_geometry, "-6.21", "-6.30"), "geometry")
    write_image(base, write_scene(scenes.build_nodes, "-6.30", "-double"), "nodes")
    write_image(base, write_scene(scenes.build_attributes, "-6.30", "-6.37"), "attributes")
    write_image(base, write_scene(scenes.build_textures, "-6.37", "-6.45"), "textures")
    lights = write_scene(scenes.build_lights, "-6.37")
    lights.set_shader_auto()
    write_image(base, lights, "lights")
    write_scene(scenes.build_colliders, "-6.30")
    write_scene(scenes.build_cameras)

    character = write_scene(scenes.build_character, "-6.30", "-double", "-big-endian")
    write_image(base, character, "character")
    animation = write_scene(scenes.build_animation, "-6.30").find("**/+AnimBundleNode")
    skeleton = character.find("**/+Character").node().get_bundle(0)
    control = skeleton.bind_anim(animation.node().get_bundle(), p.PartGroup.HMF_ok_wrong_root_name)
    control.pose(2)
    character.find("**/+Character").node().force_update()
    write_image(base, character, "animation")

    texture = scenes.make_texture(4)
    texture.set_wrap_u(p.SamplerState.WM_mirror)
    texture.generate_ram_mipmap_images()
    texture.write(get_filename("texture.txo"))
    scenes.make_cube_map().write(get_filename("cube.txo.pz"))
    floats = p.Texture("floats")
    floats.setup_2d_texture(1, 1, p.Texture.T_half_float, p.Texture.F_rgb16)
    floats.set_ram_image(struct.pack("<3e", 0.25, -2, 1000))
    floats.write(get_filename("half-float.txo"))


if __name__ == "__main__":
    main()
