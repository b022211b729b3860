//! Fits the orthographic views of a directional light to what a camera sees.
//!
//! A cascade encloses the bounding sphere of the view frustum up to its split depth. Split depths come from one fixed
//! geometric series, and a film moves only by whole texels, so neither turning nor moving the camera changes which
//! texels a caster covers. Casters in front of a cascade are clamped to its near plane, so its depth range does not
//! depend on them.
//!
//! *Light space* has the light's axes and the world's origin. It is in double precision.

use cgmath::{Array, InnerSpace, Matrix, Matrix4, MetricSpace, SquareMatrix, Vector4, Zero};
use smallvec::SmallVec;

use super::extent::Extent;
use crate::math::{Bounds, DVec3, Frustum, Lens, Mat3, PreciseAffine, widen_matrix};
use crate::render::camera_view::CameraView;

pub(super) const MAX_CASCADES: usize = 6;
/// A cascade is blended into the next from this fraction of its split depth on.
pub(super) const BLEND_START: f64 = 0.85;
/// The ratio of consecutive split depths.
const SPLIT_RATIO: f64 = 4.0;
/// One member of the series of split depths. No cascade is coarser for the sake of the horizon than one that ends here.
const REFERENCE_SPLIT: f64 = 8.0;
/// The first split is at least this many times the depth of the near plane.
const MIN_SPLIT_TO_NEAR: f64 = 8.0;
/// A map without cascades reaches this many times as deep as a first cascade would.
const SINGLE_MAP_REACH: f64 = 8.0;
/// The ratio of far to near depth that replaces an infinite far plane.
const MAX_DEPTH_RATIO: f64 = 1e7;
/// The border that the filter and the normal offset need at each edge, in texels.
const FILTER_MARGIN: f64 = 4.0;
/// A film moves in steps of its side over this number, so that a small camera move redraws nothing.
const SNAP_DIVISIONS: u32 = 32;
/// The period of the pattern that blended casters are dithered with, in texels. A step is a multiple of it.
const DITHER_PERIOD: u32 = 4;

type Plane = Vector4<f64>;

/// A box in light space, or in view space.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Region {
    min: DVec3,
    max: DVec3,
}

impl Region {
    const EVERYWHERE: Self = Self { min: DVec3::new(-1e300, -1e300, -1e300), max: DVec3::new(1e300, 1e300, 1e300) };

    /// The bounds of `points` after `transform`, or `None` if there are none.
    fn from_points(points: impl IntoIterator<Item = DVec3>, transform: &Matrix4<f64>) -> Option<Self> {
        let points = points.into_iter().map(|point| (transform * point.extend(1.0)).truncate());
        points.map(|point| Self { min: point, max: point }).reduce(|left, right| Self {
            min: left.min.zip(right.min, f64::min),
            max: left.max.zip(right.max, f64::max),
        })
    }

    /// The bounds of `extent` in light space, or `None` if it is empty.
    fn from_extent(extent: &Extent, world_to_light: &Matrix4<f64>) -> Option<Self> {
        if extent.is_unbounded {
            return Some(Self::EVERYWHERE);
        }
        let corners = extent.compute_padded_bounds()?.corners();
        Self::from_points(corners.map(|corner| corner.map(f64::from)), world_to_light)
    }

    /// The intersection across the light's direction, or `None` if that is empty. Along the direction it is the
    /// intersection too, or else the gap between the two.
    fn intersect_silhouettes(self, other: Self) -> Option<Self> {
        let min = self.min.zip(other.min, f64::max);
        let max = self.max.zip(other.max, f64::min);
        (min.x <= max.x && min.z <= max.z).then(|| Self { min: min.zip(max, f64::min), max: min.zip(max, f64::max) })
    }

    /// The side of the square film that covers it.
    fn get_width(&self) -> f64 {
        (self.max.x - self.min.x).max(self.max.z - self.min.z)
    }

    fn to_cascade(self, width: f64, fade_depth: f64) -> Cascade {
        Cascade { center: (self.min + self.max) / 2.0, width, depth: self.max.y - self.min.y, fade_depth }
    }
}

/// The volume that one view must cover, whatever its resolution.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Cascade {
    /// In light space.
    center: DVec3,
    width: f64,
    /// Its length along the light's direction.
    depth: f64,
    /// The view depth at which its weight reaches zero. It may be infinite.
    pub fade_depth: f64,
}

impl Cascade {
    /// Returns the net transform and the lens of its view, for a light with `rotation` and a tile of `size` texels.
    pub fn create_camera(&self, rotation: Mat3, size: u32) -> (PreciseAffine, Lens) {
        let texel_count = f64::from(size);
        let step_fraction = f64::from((size / SNAP_DIVISIONS).max(DITHER_PERIOD)) / texel_count;
        let usable_fraction = 1.0 - step_fraction - 2.0 * FILTER_MARGIN / texel_count;
        let round_up = |length: f64, step_count: f64| ((step_count * length.log2()).ceil() / step_count).exp2() as f32;
        let width = round_up(self.width.max(1e-3 * self.depth).max(1e-9) / usable_fraction, 4.0);
        let depth = round_up(self.depth.max(width.into()) / usable_fraction, 1.0);
        // The steps derive from the rounded projection, so that they stay whole texels however many there are.
        let lens = Lens::orthographic(width, width).with_near_far(-0.5 * depth, 0.5 * depth);
        let film_width = 2.0 / f64::from(lens.matrix(1.0).x.x);
        let steps = DVec3::new(film_width, depth.into(), film_width) * step_fraction;
        let center = self.center.zip(steps, |coordinate, step| (coordinate / step).round() * step);
        (PreciseAffine::new(rotation, PreciseAffine::new(rotation, DVec3::zero()).transform_point(center)), lens)
    }
}

/// Everything that the cascades of one light depend on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct CascadeInput {
    /// Light travels along its +Y axis.
    pub rotation: Mat3,
    pub viewer: CameraView,
    /// The view depth up to which shadows are drawn in full.
    pub max_distance: f32,
    pub casters: Extent,
    pub receivers: Extent,
    /// Whether the result must be one view, which is then fitted to what is near the camera.
    pub is_single_map: bool,
}

/// The view frustum, in view space.
struct ViewVolume {
    /// Two points on each of the four edges. The first is on the near plane.
    edges: [[DVec3; 2]; 4],
    side_planes: [Plane; 4],
    near: f64,
    far: f64,
}

impl ViewVolume {
    fn new(view: &CameraView) -> Option<Self> {
        let clip_to_view = widen_matrix(view.projection).invert()?;
        let unproject = |[x, y]: [f64; 2], z: f64| {
            let point = clip_to_view * Vector4::new(x, y, z, 1.0);
            point.truncate() / point.w
        };
        let corners = [[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]];
        let edges = corners.map(|corner| [unproject(corner, -1.0), unproject(corner, 0.0)]);
        let near = edges.iter().map(|[point, _]| point.y).fold(f64::INFINITY, f64::min);
        // A far plane at infinity unprojects to a point there, or behind the camera.
        let far_depths = corners.map(|corner| unproject(corner, 1.0).y);
        let far =
            far_depths.map(|depth| if depth > near { depth } else { f64::INFINITY }).into_iter().fold(near, f64::max);
        let far = if view.is_perspective() { far.min(near.abs() * MAX_DEPTH_RATIO) } else { far };
        let [left, right, bottom, top, ..] = Frustum::extract_planes(&view.projection);
        let side_planes = [left, right, bottom, top].map(|plane| plane.map(f64::from));
        (near < far && far.is_finite()).then_some(Self { edges, side_planes, near, far })
    }

    /// The bounds, after `view_to_light`, of the sphere around the frustum up to `depth`.
    fn compute_sphere_bounds(&self, depth: f64, view_to_light: &Matrix4<f64>) -> Region {
        let compute_section = |depth: f64| {
            let corners = self.edges.map(|[start, end]| {
                let corner = start + (end - start) * ((depth - start.y) / (end.y - start.y));
                (view_to_light * corner.extend(1.0)).truncate()
            });
            (corners, corners.into_iter().sum::<DVec3>() / 4.0)
        };
        let (near_corners, near_center) = compute_section(self.near);
        let (far_corners, far_center) = compute_section(depth);
        let compute_radius = |corners: [DVec3; 4], center: DVec3| {
            corners.map(|corner| corner.distance(center)).into_iter().fold(0.0, f64::max)
        };
        // The point on the axis that is equally far from the near and the far corners, unless that is outside.
        let radius_term =
            compute_radius(far_corners, far_center).powi(2) - compute_radius(near_corners, near_center).powi(2);
        let fraction = 0.5 + 0.5 * radius_term / near_center.distance2(far_center);
        let center = near_center + (far_center - near_center) * fraction.clamp(0.0, 1.0);
        let radius = DVec3::from_value(compute_radius(near_corners, center).max(compute_radius(far_corners, center)));
        Region { min: center - radius, max: center + radius }
    }

    /// The vertices of the part of the frustum between two depths that is inside `receiver_planes`.
    fn compute_slice_vertices(&self, depths: [f64; 2], receiver_planes: &[Plane]) -> SmallVec<DVec3, 64> {
        let depth_planes = [Plane::new(0.0, 1.0, 0.0, -depths[0]), Plane::new(0.0, -1.0, 0.0, depths[1])];
        compute_polytope_vertices(self.side_planes.iter().chain(&depth_planes).chain(receiver_planes).copied())
    }
}

/// Appends the cascades in order of depth. It appends none if no shadow can be visible.
pub(super) fn select_cascades(input: &CascadeInput, cascades: &mut SmallVec<Cascade, MAX_CASCADES>) -> Option<()> {
    let volume = ViewVolume::new(&input.viewer)?;
    let is_perspective = input.viewer.is_perspective();
    let view_to_world = input.viewer.view_to_world.to_matrix();
    let world_to_light = widen_matrix(input.rotation.into()).invert()?;
    let view_to_light = world_to_light * view_to_world;
    let casters = Region::from_extent(&input.casters, &world_to_light)?;
    let shadow_region = casters.intersect_silhouettes(Region::from_extent(&input.receivers, &world_to_light)?)?;

    // In perspective, cascades reach unbounded receivers at no cost in sharpness. A single orthographic view cannot.
    let receiver_bounds =
        input.receivers.compute_padded_bounds().filter(|_| !(is_perspective && input.receivers.is_unbounded));
    let receiver_planes: SmallVec<Plane, 6> =
        receiver_bounds.into_iter().flat_map(iter_box_planes).map(|plane| view_to_world.transpose() * plane).collect();
    let final_fade_depth = f64::from(input.max_distance) / BLEND_START;
    let max_depth = volume.far.min(final_fade_depth);
    let visible_vertices = volume.compute_slice_vertices([volume.near, max_depth], &receiver_planes);
    let visible_depths = Region::from_points(visible_vertices.iter().copied(), &Matrix4::identity())?;

    if !is_perspective {
        let visible = Region::from_points(visible_vertices, &view_to_light)?;
        let region = if shadow_region.get_width() <= visible.get_width() { shadow_region } else { visible };
        cascades.push(region.to_cascade(region.get_width(), final_fade_depth));
        return Some(());
    }

    let last_split = round_up_to_split(visible_depths.max.y);
    let horizon_split = (last_split / SPLIT_RATIO.powi(MAX_CASCADES as i32 - 1)).min(REFERENCE_SPLIT);
    let mut split = round_up_to_split(horizon_split.max(MIN_SPLIT_TO_NEAR * volume.near));
    if input.is_single_map {
        let reach = (SINGLE_MAP_REACH * split).max(round_up_to_split(2.0 * visible_depths.min.y));
        split = if input.max_distance.is_finite() { max_depth } else { reach.min(last_split) };
    } else {
        split = split.max(round_up_to_split(visible_depths.min.y));
    }
    let mut start_depth = volume.near;
    for index in 0..MAX_CASCADES {
        if index == MAX_CASCADES - 1 {
            split = split.max(last_split);
        }
        let is_last = input.is_single_map || split >= last_split;
        let end_depth = split.min(max_depth);
        let sphere = volume.compute_sphere_bounds(end_depth, &view_to_light);
        let visible = Region::from_points(
            volume.compute_slice_vertices([start_depth, end_depth], &receiver_planes),
            &view_to_light,
        );
        if let Some(visible) = visible.filter(|visible| visible.intersect_silhouettes(casters).is_some()) {
            let cascade = fit_slice(sphere, visible, if is_last { final_fade_depth } else { split });
            if shadow_region.get_width() <= cascade.width {
                // One view covers every shadow of the scene, at no loss of resolution.
                cascades.push(shadow_region.to_cascade(shadow_region.get_width(), final_fade_depth));
                break;
            }
            cascades.push(cascade);
        }
        if is_last {
            break;
        }
        start_depth = BLEND_START * split;
        split *= SPLIT_RATIO;
    }
    Some(())
}

/// Covers `sphere`, unless the receivers that are `visible` in it are much smaller, as through a long lens.
fn fit_slice(sphere: Region, visible: Region, fade_depth: f64) -> Cascade {
    let halving_count = (sphere.get_width() / visible.get_width()).log2().floor().min(10.0);
    if halving_count >= 2.0 {
        visible.to_cascade(sphere.get_width() / halving_count.exp2(), fade_depth)
    } else {
        sphere.to_cascade(sphere.get_width(), fade_depth)
    }
}

/// The smallest split depth that is at least `depth`.
fn round_up_to_split(depth: f64) -> f64 {
    // The tolerance keeps a depth that is a split, but for the rounding of the projection, from skipping one.
    REFERENCE_SPLIT * SPLIT_RATIO.powf(((depth / REFERENCE_SPLIT).log(SPLIT_RATIO) - 1e-6).ceil())
}

/// The planes of a box, facing inwards.
fn iter_box_planes(bounds: Bounds) -> impl Iterator<Item = Plane> {
    [DVec3::unit_x(), DVec3::unit_y(), DVec3::unit_z()].into_iter().enumerate().flat_map(move |(axis, normal)| {
        [normal.extend(-f64::from(bounds.min[axis])), (-normal).extend(bounds.max[axis].into())]
    })
}

/// The points where three of the planes intersect inside all the others.
fn compute_polytope_vertices(planes: impl Iterator<Item = Plane>) -> SmallVec<DVec3, 64> {
    let planes: SmallVec<Plane, 12> =
        planes.map(|plane| plane / plane.truncate().magnitude()).filter(Plane::is_finite).collect();
    let mut vertices = SmallVec::new();
    for (i, a) in planes.iter().enumerate() {
        for (j, b) in planes.iter().enumerate().take(i) {
            for c in &planes[..j] {
                let [u, v, w] = [a, b, c].map(|plane| plane.truncate());
                let point = -(v.cross(w) * a.w + w.cross(u) * b.w + u.cross(v) * c.w) / u.dot(v.cross(w));
                let tolerance = 1e-7 * point.magnitude();
                if point.is_finite() && planes.iter().all(|plane| plane.dot(point.extend(1.0)) >= -tolerance) {
                    vertices.push(point);
                }
            }
        }
    }
    vertices
}
