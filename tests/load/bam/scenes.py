"""The scenes of the bam tests. Each fills the cells of a grid, which an orthographic camera sees along +Y."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import panda3d.core as p
from panda3d.egg import EggData, load_egg_data

COLUMN_COUNT, ROW_COUNT = 8, 6
CORNERS = [(-0.375, 0, -0.375), (0.375, 0, -0.375), (0.375, 0, 0.375), (-0.375, 0, 0.375)]
CORNER_COLORS = [(1, 0, 0, 1), (0, 1, 0, 1), (0, 0, 1, 1), (1, 1, 0, 1)]
G = p.GeomEnums


def iter_cells(root: p.NodePath) -> Iterator[p.NodePath]:
    for index in range(COLUMN_COUNT * ROW_COUNT):
        cell = root.attach_new_node(f"cell{index}")
        cell.set_pos(index % COLUMN_COUNT - 3.5, 0, 2.5 - index // COLUMN_COUNT)
        yield cell


def add_card(parent: p.NodePath, color: Sequence[float] | None = None, name: str = "card") -> p.NodePath:
    maker = p.CardMaker(name)
    maker.set_frame(-0.375, 0.375, -0.375, 0.375)
    card = parent.attach_new_node(maker.generate())
    if color:
        card.set_color(*color)
    return card


def make_vertex_data(*arrays: list[tuple[str, int, int, int]], padding_row_count: int = 0) -> p.GeomVertexData:
    """Returns the corners of a square. Each array lists its columns. Unused rows separate the corners."""
    vertex_format = p.GeomVertexFormat()
    for columns in arrays:
        array_format = p.GeomVertexArrayFormat()
        for column in columns:
            array_format.add_column(*column)
        vertex_format.add_array(array_format)
    data = p.GeomVertexData("square", p.GeomVertexFormat.register_format(vertex_format), G.UH_static)
    data.set_num_rows(4 * (1 + padding_row_count))
    positions, colors = p.GeomVertexWriter(data, "vertex"), p.GeomVertexWriter(data, "color")
    is_homogeneous = positions.get_column().get_num_components() == 4
    for index, (corner, color) in enumerate(zip(CORNERS, CORNER_COLORS)):
        positions.set_row(index * (1 + padding_row_count))
        colors.set_row(index * (1 + padding_row_count))
        positions.set_data4(p.Vec4(*corner, 1) * (2 if is_homogeneous else 1))
        colors.set_data4(color)
    return data


def add_geom(parent: p.NodePath, data: p.GeomVertexData, primitive: p.GeomPrimitive, *parts: list[int]) -> p.NodePath:
    for part in parts:
        for index in part:
            primitive.add_vertex(index)
        primitive.close_primitive()
    geom = p.Geom(data)
    geom.add_primitive(primitive)
    node = p.GeomNode("geom")
    node.add_geom(geom, p.RenderState.make(p.ColorAttrib.make_vertex()))
    return parent.attach_new_node(node)


def build_geometry(root: p.NodePath) -> None:
    cells = iter_cells(root)
    position = ("vertex", 3, G.NT_float32, G.C_point)
    color = ("color", 4, G.NT_uint8, G.C_color)
    for arrays in [
        [[position, color]],
        [[position], [color]],
        [[("color", 1, G.NT_packed_dabc, G.C_color), position]],
        [[position, ("color", 1, G.NT_packed_dcba, G.C_color)]],
        [[position, ("color", 3, G.NT_float32, G.C_color)]],
        [[position, ("color", 4, G.NT_uint16, G.C_color)]],
        [[("vertex", 3, G.NT_float64, G.C_point), ("color", 4, G.NT_float32, G.C_color)]],
        [[("vertex", 4, G.NT_float32, G.C_point), color]],
    ]:
        add_geom(next(cells), make_vertex_data(*arrays), p.GeomTriangles(G.UH_static), [0, 1, 2], [0, 2, 3])
    data = make_vertex_data([position, color])
    for index_type in (G.NT_uint8, G.NT_uint32):
        triangles = p.GeomTriangles(G.UH_static)
        triangles.set_index_type(index_type)
        add_geom(next(cells), data, triangles, [3, 1, 2])
    for primitive_class, parts in [
        (p.GeomTriangles, [[1, 2, 3]]),
        (p.GeomTristrips, [[0, 1, 3, 2]]),
        (p.GeomTristrips, [[0, 1, 3], [1, 3, 2]]),
        (p.GeomTrifans, [[0, 1, 2, 3]]),
        (p.GeomTrifans, [[1, 2, 3], [3, 0, 1]]),
        (p.GeomLines, [[0, 1], [3, 2]]),
        (p.GeomLinestrips, [[0, 1], [3, 2]]),
        (p.GeomPoints, [[0], [2], [3]]),
    ]:
        add_geom(next(cells), data, primitive_class(G.UH_static), *parts).set_render_mode_thickness(2)
    for step in (2, 40):
        sparse_data = make_vertex_data([position, color], padding_row_count=step - 1)
        add_geom(next(cells), sparse_data, p.GeomTriangles(G.UH_static), [3 * step, step, 2 * step])
    strip = add_geom(next(cells), data, p.GeomTristrips(G.UH_static), [0, 1, 3, 2])
    strip.set_attrib(p.ShadeModelAttrib.make(p.ShadeModelAttrib.M_flat))


def build_nodes(root: p.NodePath) -> None:
    cells = iter_cells(root)
    shared = add_card(next(cells), (1, 0.5, 0, 1), "shared")
    shared.set_tag("role", "café\nsign")
    shared.instance_to(next(cells)).get_parent().set_r(45)
    add_card(next(cells), name="components").set_pos_hpr_scale_shear((0, 1, 0), (10, 20, 30), (1, 2, 0.5), (0, 0.5, 0))
    add_card(next(cells), name="quaternion").set_quat(p.Quat(0.8, 0, 0.6, 0))
    add_card(next(cells), name="matrix").set_mat(p.Mat4.scale_mat(0.5, 1, 1) * p.Mat4.rotate_mat(30, (0, 1, 0)))
    add_card(next(cells), name="hidden").hide()
    add_card(next(cells), name="masked").hide(p.BitMask32.bit(3))
    add_card(next(cells), name="stashed").stash()
    for set_billboard in (p.NodePath.set_billboard_point_eye, p.NodePath.set_billboard_axis):
        cell = next(cells)
        cell.set_h(80)
        set_billboard(add_card(cell, (0, 1, 1, 1), "billboard"))
    lod, switch, sequence = p.LODNode("lod"), p.SwitchNode("switch"), p.SequenceNode("sequence")
    for node in (lod, switch, sequence):
        parent = next(cells).attach_new_node(node)
        for color in CORNER_COLORS[:3]:
            add_card(parent, color)
    for far, near in ((5, 0), (20, 5), (90, 20)):
        lod.add_switch(far, near)
    lod.set_center((0, 1, 0))
    switch.set_visible_child(2)
    sequence.set_frame_rate(4)
    sequence.loop(True)
    wall = add_card(next(cells), CORNER_COLORS[0], "wall")
    wall.set_effect(p.DecalEffect.make())
    poster = add_card(wall, CORNER_COLORS[1], "poster")
    poster.set_scale(0.67)
    poster.set_effect(p.DecalEffect.make())
    add_card(poster, CORNER_COLORS[2], "sticker").set_scale(0.5)
    cell = next(cells)
    add_card(cell.attach_new_node(p.CallbackNode("unknown")), CORNER_COLORS[3], "child")
    cell.set_antialias(p.AntialiasAttrib.M_none)
    cell = next(cells)
    cell.hide()
    add_card(cell, CORNER_COLORS[2]).show_through()
    cell = next(cells)
    cell.set_r(30)
    add_card(cell, CORNER_COLORS[1], "compass").set_compass(root.find("cell0"))
    for heading in (0, 180):
        mirror = next(cells)
        mirror.set_sx(-1)
        add_card(mirror, CORNER_COLORS[0], "mirrored").set_h(heading)
    root.attach_new_node(p.UvScrollNode("scroll", 1, 2, 0, 4))
    portal = p.PortalNode("portal")
    for corner in CORNERS:
        portal.add_vertex(corner)
    root.attach_new_node(portal)
    occluder = root.attach_new_node(p.OccluderNode("occluder"))
    occluder.set_z(-2.5)
    occluder.node().set_vertices(*CORNERS)
    root.find("cell2").set_occluder(occluder)


def build_attributes(root: p.NodePath) -> None:
    cells = iter_cells(root)
    blend = p.ColorBlendAttrib
    fog = p.Fog("fog")
    fog.set_color(0, 0, 1)
    fog.set_exp_density(0.07)
    linear_fog = p.Fog("linear")
    linear_fog.set_linear_range(5, 25)
    for attribute in [
        p.ColorScaleAttrib.make((0.5, 1, 0.25, 1)),
        *(p.TransparencyAttrib.make(mode) for mode in (0, 1, 2, 5, 6)),
        p.AlphaTestAttrib.make(p.RenderAttrib.M_greater, 0.75),
        p.AlphaTestAttrib.make(p.RenderAttrib.M_less, 0.75),
        blend.make(blend.M_add, blend.O_one, blend.O_one),
        blend.make(blend.M_inv_subtract, blend.O_constant_color, blend.O_one, (0.2, 0.4, 0.6, 1)),
        p.ColorWriteAttrib.make(p.ColorWriteAttrib.C_green),
        p.CullFaceAttrib.make(p.CullFaceAttrib.M_cull_counter_clockwise),
        p.CullFaceAttrib.make_reverse(),
        p.DepthTestAttrib.make(p.RenderAttrib.M_greater),
        p.RenderModeAttrib.make(p.RenderModeAttrib.M_point, 2),
        p.FogAttrib.make(fog),
        p.FogAttrib.make(linear_fog),
        p.ScissorAttrib.make(0, 0.1875, 0, 1),
    ]:
        cell = next(cells)
        backdrop = add_card(cell, (0.6, 0.4, 0.2, 1))
        backdrop.set_y(1)
        backdrop.set_bin("background", 0)
        add_card(cell, (0.2, 0.6, 0.4, 0.6)).set_attrib(attribute)
    for priority in (0, 1):
        cell = next(cells)
        cell.set_color((1, 0, 1, 1), priority)
        add_card(cell, (0, 1, 0, 1))
    cell = next(cells)
    cell.set_color_scale(0, 0, 1, 1)
    add_card(cell).set_color_scale_off()
    cell = next(cells)
    for sort, color in zip((2, 1), CORNER_COLORS):
        card = add_card(cell, color)
        card.set_y(sort)
        card.set_bin("fixed", sort)
        card.set_depth_write(False)
    cell = next(cells)
    plane = cell.attach_new_node(p.PlaneNode("plane", p.Plane((1, 0, 0), (0.125, 0, 0))))
    add_card(cell).set_clip_plane(plane)
    cell = next(cells)
    stencil = p.StencilAttrib
    mask = add_card(cell)
    mask.set_scale(0.5)
    mask.set_bin("background", 0)
    mask.set_depth_write(False)
    mask.set_attrib(stencil.make(True, stencil.SCF_always, *[stencil.SO_replace] * 3, 1, 255, 255))
    add_card(cell, (1, 0, 0, 1)).set_attrib(stencil.make(True, stencil.SCF_equal, *[stencil.SO_keep] * 3, 1, 255, 0))


def make_image(channel_count: int, max_value: int = 255) -> p.PNMImage:
    image = p.PNMImage(4, 4, channel_count, max_value)
    for y in range(4):
        for x in range(4):
            image.set_xel_a(x, y, (x // 2, y // 2, 0.25 + 0.5 * (x // 2), 1 - 0.6 * (y // 2)))
    return image


def make_texture(channel_count: int, max_value: int = 255) -> p.Texture:
    texture = p.Texture(f"{channel_count} channels")
    texture.load(make_image(channel_count, max_value))
    texture.set_magfilter(p.SamplerState.FT_nearest)
    return texture


def make_cube_map() -> p.Texture:
    texture = p.Texture("cube")
    texture.setup_cube_map(2, p.Texture.T_unsigned_byte, p.Texture.F_rgb)
    texture.set_ram_image(b"".join(bytes([40 * face, 255 - 40 * face, 200]) * 4 for face in range(6)))
    return texture


def build_textures(root: p.NodePath) -> None:
    cells = iter_cells(root)
    root.set_transparency(True)
    textures = [make_texture(count) for count in (1, 2, 3, 4)] + [make_texture(3, 65535)]
    for channel_count, texture_format in ((1, p.Texture.F_alpha), (1, p.Texture.F_red), (4, p.Texture.F_srgb_alpha)):
        textures.append(make_texture(channel_count))
        textures[-1].set_format(texture_format)
    for channel_count, compression in ((3, p.Texture.CM_dxt1), (4, p.Texture.CM_dxt3), (4, p.Texture.CM_dxt5)):
        textures.append(make_texture(channel_count))
        textures[-1].compress_ram_image(compression)
    directory = Path(__file__).parent
    color_path, alpha_path = (p.Filename.from_os_specific(str(directory / name)) for name in ("color.png", "alpha.png"))
    make_image(3).write(color_path)
    make_image(1).write(alpha_path)
    textures += [p.TexturePool.load_texture(color_path), p.TexturePool.load_texture(color_path, alpha_path)]
    for texture in textures:
        add_card(next(cells)).set_texture(texture)

    texture, default_stage = textures[2], p.TextureStage.get_default()
    for wrap_mode in (p.SamplerState.WM_clamp, p.SamplerState.WM_mirror, p.SamplerState.WM_border_color):
        card = add_card(next(cells))
        sampler = p.SamplerState(texture.default_sampler)
        sampler.wrap_u = sampler.wrap_v = wrap_mode
        sampler.minfilter = p.SamplerState.FT_nearest
        sampler.border_color = (0, 1, 1, 1)
        card.set_texture(default_stage, texture, sampler)
        card.set_tex_scale(default_stage, 3, 3)
    stages = [p.TextureStage("default") for _ in range(5)]
    for stage, mode in zip(stages, (p.TextureStage.M_decal, p.TextureStage.M_blend, p.TextureStage.M_add)):
        stage.set_mode(mode)
        stage.set_color((0, 0.5, 1, 1))
    S = p.TextureStage
    stages[3].set_combine_rgb(S.CM_subtract, S.CS_texture, S.CO_one_minus_src_color, S.CS_previous, S.CO_src_color)
    for stage in stages:
        stage.set_sort(1)
        card = add_card(next(cells))
        card.set_texture(textures[0])
        card.set_texture(stage, textures[3])
        card.set_tex_offset(stage, 0.5, 0)
    cell = next(cells)
    cell.set_texture(texture)
    add_card(cell).set_texture_off()
    card = add_card(next(cells))
    card.set_texture(make_cube_map())
    card.set_tex_gen(default_stage, p.TexGenAttrib.M_world_normal)


def build_lights(root: p.NodePath) -> None:
    cells = iter_cells(root)
    material = p.Material("paint")
    material.set_diffuse((0.9, 0.5, 0.2, 1))
    material.set_emission((0, 0, 0.3, 1))
    lights = [p.AmbientLight("ambient"), p.DirectionalLight("sun"), p.PointLight("bulb"), p.Spotlight("spot")]
    lights.append(p.AmbientLight("warm"))
    for light in lights:
        light.set_color((0.8, 0.7, 0.6, 1))
    lights[1].set_direction((1, 1, 0))
    lights[2].set_attenuation((1, 0.2, 0.1))
    lights[3].get_lens().set_fov(60)
    lights[3].set_exponent(20)
    lights[4].set_color_temperature(3000)
    for light in lights:
        cell = next(cells)
        light_node = cell.attach_new_node(light)
        light_node.set_y(-2)
        cell.set_light(light_node)
        add_card(cell)
        neighbour = add_card(cell)
        neighbour.set_z(-1)
        neighbour.set_material(material)
        add_card(neighbour, name="unlit").set_light_off(light_node)
        neighbour.get_child(0).set_z(-1)
    root.attach_new_node(p.PointLight("offset")).node().set_point((1, 2, 3))
    outside_light = p.NodePath(p.AmbientLight("outside"))
    outside_light.node().set_color((0.1, 0.9, 0.5, 1))
    add_card(next(cells)).set_light(outside_light)


def load_egg(text: str) -> p.NodePath:
    data = EggData()
    assert data.read(p.StringStream(f"<CoordinateSystem> {{ Z-up }} {text}".encode()))
    return p.NodePath(load_egg_data(data))


def build_character(root: p.NodePath) -> None:
    """An arm with a blended elbow, a slider, and a rigid tool on an exposed joint."""
    corners = [(x, z) for z in (-2, 0, 2) for x in (-0.5, 0.5)] + [(-1, 2), (1, 2), (0, 2.75)]
    vertices = " ".join(
        f"<Vertex> {index} {{ {x} 0 {z} <RGBA> {{ {index % 2} {index / 8} 1 1 }} "
        + ("<Dxyz> widen { 1 0 0 } }" if index == 1 else "}")
        for index, (x, z) in enumerate(corners)
    )
    load_egg(f"""<Group> arm {{ <Dart> {{ 1 }} <VertexPool> pool {{ {vertices} }}
        <Group> skin {{
            <Polygon> {{ <VertexRef> {{ 0 1 3 2 <Ref> {{ pool }} }} }}
            <Polygon> {{ <Scalar> depth-offset {{ 1 }} <VertexRef> {{ 2 3 5 4 <Ref> {{ pool }} }} }}
        }}
        <Group> tool {{ <Polygon> {{ <VertexRef> {{ 6 7 8 <Ref> {{ pool }} }} }} }}
        <Joint> shoulder {{ <Transform> {{ <Translate> {{ 0 0 -2 }} }}
            <VertexRef> {{ 0 1 <Ref> {{ pool }} }}
            <VertexRef> {{ 2 3 <Scalar> membership {{ 0.25 }} <Ref> {{ pool }} }}
            <Joint> elbow {{ <Transform> {{ <Translate> {{ 0 0 2 }} }} <DCS> {{ 1 }}
                <VertexRef> {{ 2 3 <Scalar> membership {{ 0.75 }} <Ref> {{ pool }} }}
                <VertexRef> {{ 4 5 6 7 8 <Ref> {{ pool }} }}
            }}
        }}
    }}""").get_children().reparent_to(root)
    # Flattening moves a transform into the bundle and the vertices.
    root.find("arm").set_pos_hpr_scale((-1, 0, 0), (0, 0, 10), (0.75, 0.75, 0.75))
    root.flatten_light()


def build_animation(root: p.NodePath) -> None:
    def format_tables(**tables: str) -> str:
        body = " ".join(f"<S$Anim> {name} {{ <V> {{ {values} }} }}" for name, values in tables.items())
        return f"<Xfm$Anim_S$> xform {{ <Scalar> fps {{ 2 }} {body} }}"

    load_egg(f"""<Table> {{ <Bundle> wave {{
        <Table> "<skeleton>" {{ <Table> shoulder {{ {format_tables(z="-2", r="0 10 20 30", i="1 1.25 1.5 1", b="0.25")}
            <Table> elbow {{ {format_tables(z="2", x="0 0 0.5 0", h="0 10 20 0", p="0 10 30 0", r="0 20 40 60")} }}
        }} }}
        <Table> morph {{ <S$Anim> widen {{ <Scalar> fps {{ 2 }} <V> {{ 0 0.5 1 0.5 }} }} }}
    }} }}""").get_children().reparent_to(root)


def build_colliders(root: p.NodePath) -> None:
    floor = p.CollisionFloorMesh()
    for vertex in ((0, 0, 1), (3, 0, 1), (0, 3, 1)):
        floor.add_vertex(vertex)
    floor.add_triangle(0, 1, 2)
    trigger = p.CollisionSphere((1, 2, 3), 4)
    trigger.set_tangible(False)
    trigger.set_effective_normal((0, 0, 1))
    node = p.CollisionNode("solids")
    node.set_from_collide_mask(5)
    node.set_into_collide_mask(6)
    for solid in [
        trigger,
        p.CollisionInvSphere((1, 2, 3), 5),
        p.CollisionCapsule((0, 0, 0), (0, 0, 2), 0.5),
        p.CollisionBox((1, 1, 1), 1, 2, 3),
        p.CollisionPlane(p.Plane((0, 0, 1), (0, 0, 7))),
        p.CollisionRay((1, 0, 0), (0, 1, 0)),
        p.CollisionLine((2, 0, 0), (0, 0, 1)),
        p.CollisionSegment((1, 0, 0), (0, 1, 0)),
        p.CollisionPolygon(*(p.Point3(x, 5, z) for x, z in ((0, 0), (2, 0), (2, 1), (0, 1)))),
        floor,
        p.CollisionParabola(),
    ]:
        node.add_solid(solid)
    root.attach_new_node(node)


def build_cameras(root: p.NodePath) -> None:
    """Each camera has Panda3D's aspect ratio and its matrix from the root to clip space in a tag."""
    lenses = [p.PerspectiveLens() for _ in range(7)] + [p.OrthographicLens(), p.MatrixLens()]
    lenses[1].set_fov(50, 20)
    lenses[2].set_fov(70)
    lenses[2].set_aspect_ratio(2)
    lenses[3].set_film_size(36, 24)
    lenses[3].set_focal_length(50)
    lenses[3].set_film_offset(3, -2)
    lenses[4].set_min_fov(45)
    lenses[4].set_aspect_ratio(0.5)
    lenses[5].set_view_hpr(10, -90, 0)
    lenses[6].set_keystone((0.1, 0.2))
    lenses[7].set_film_size(6, 4)
    lenses[8].set_user_mat(lenses[1].get_projection_mat())
    for index, lens in enumerate(lenses):
        lens.set_near_far(0.5, 50)
        camera = root.attach_new_node(p.Camera(f"camera{index}", lens))
        camera.set_pos(index, 0, 1)
        camera.node().set_camera_mask(index + 1)
        matrix = root.get_mat(camera) * lens.get_projection_mat()
        camera.set_tag("expected", " ".join(map(str, [lens.get_aspect_ratio(), *(x for row in matrix for x in row)])))
