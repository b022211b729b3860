//! The collision queries of a scene: overlaps, rays, sweeps, and pushing a node out of solids.

use cgmath::{Array, InnerSpace, Zero};

use super::Shape;
use super::contact::{CollisionFilter, Contact, sort_contacts};
use super::convex::Separation;
use super::index::{Candidate, CollisionIndex};
use super::rays::LineSpan;
use super::triangles::Region;
use super::world_shape::WorldShape;
use crate::math::{Affine, ToVec3, Vec3, try_normalize};
use crate::scene::pick::Ray;
use crate::scene::{NodeId, Scene, unwrap_or_panic};

/// Each iteration of a push resolves the deepest overlap. A corner needs three, and an acute one more.
const MAX_PUSH_ITERATIONS: usize = 8;

impl Candidate<'_> {
    fn create_contact(&self, separation: Separation, distance: f32) -> Contact {
        let depth = (-separation.distance).max(0.0);
        let effective_normal = self.solid.effective_normal.and_then(|normal| self.shape.transform_normal(normal));
        Contact {
            node: self.node,
            solid: self.solid_index,
            from_solid: 0,
            point: separation.point,
            normal: effective_normal.unwrap_or(separation.normal),
            interior_point: separation.point - separation.normal * depth,
            depth,
            distance,
            is_tangible: self.solid.is_tangible,
        }
    }

    fn create_hit(&self, point: Vec3, normal: Vec3, distance: f32) -> Contact {
        self.create_contact(Separation { point, normal, distance: 0.0 }, distance)
    }
}

/// A scene with its up-to-date index, and the filter of one query.
pub(super) struct Query<'a> {
    scene: &'a Scene,
    index: &'a mut CollisionIndex,
    filter: CollisionFilter,
}

impl Query<'_> {
    /// Returns the contacts of `shape` under `transform`, in no particular order.
    fn collect_contacts(&mut self, shape: &Shape, transform: Affine) -> Vec<Contact> {
        let triangles = self.index.get_or_create_triangles(shape);
        let Some(shape) = WorldShape::new(shape, transform, triangles.as_deref()) else { return Vec::new() };
        if let Some(span) = shape.to_line_span() {
            return self.collect_line_hits(&span);
        }
        let mut contacts = Vec::new();
        self.index.query_region(self.scene, &self.filter, &Region::from_bounds(shape.compute_bounds()), |candidate| {
            let overlaps = shape.find_overlaps(&candidate.shape);
            contacts.extend(overlaps.into_iter().map(|separation| candidate.create_contact(separation, 0.0)));
        });
        contacts
    }

    /// Returns the contacts of the world-space `shape`, in no particular order.
    pub fn collect_overlaps(&mut self, shape: &Shape) -> Vec<Contact> {
        self.collect_contacts(shape, Affine::IDENTITY)
    }

    fn collect_line_hits(&mut self, span: &LineSpan) -> Vec<Contact> {
        let mut hits = Vec::new();
        self.index.query_line(self.scene, &self.filter, span, |candidate| {
            let add_hit =
                |distance, normal| hits.push(candidate.create_hit(span.get_point(distance), normal, distance));
            candidate.shape.intersect_line(span, add_hit);
            None
        });
        // A line through an edge or a vertex hits every triangle that has it.
        hits.sort_by(|left, right| {
            (left.node, left.solid).cmp(&(right.node, right.solid)).then(left.distance.total_cmp(&right.distance))
        });
        hits.dedup_by(|hit, previous| {
            (hit.node, hit.solid) == (previous.node, previous.solid)
                && hit.distance - previous.distance <= 1e-6 * hit.distance.abs()
        });
        hits
    }

    /// Returns the nearest hit of `ray`. Its mask is ignored.
    pub fn cast_ray(&mut self, ray: &Ray) -> Option<Contact> {
        let span = create_span(ray)?;
        let mut max_distance = span.max_distance;
        let mut nearest_hit = None;
        self.index.query_line(self.scene, &self.filter, &span, |candidate| {
            candidate.shape.intersect_line(&LineSpan { max_distance, ..span }, |distance, normal| {
                if distance <= max_distance {
                    max_distance = distance;
                    nearest_hit = Some(candidate.create_hit(span.get_point(distance), normal, distance));
                }
            });
            Some(max_distance)
        });
        nearest_hit
    }

    /// Returns the first hit of the world-space `shape` along `motion`, with the true normal of the surface.
    pub fn sweep_shape(&mut self, shape: &Shape, motion: Vec3) -> Option<(Contact, Vec3)> {
        let direction = try_normalize(motion)?;
        let length = Some(motion.magnitude()).filter(|length| length.is_finite())?;
        let triangles = self.index.get_or_create_triangles(shape);
        let shape = WorldShape::new(shape, Affine::IDENTITY, triangles.as_deref())?;
        let region = Region { bounds: shape.compute_bounds(), direction, length };
        let mut nearest_hit: Option<(Contact, Vec3)> = None;
        self.index.query_region(self.scene, &self.filter, &region, |candidate| {
            if let Some((distance, Separation { point, normal, .. })) =
                shape.sweep_against(&candidate.shape, direction, length)
                && nearest_hit.is_none_or(|(hit, _)| distance < hit.distance)
            {
                nearest_hit = Some((candidate.create_hit(point, normal, distance), normal));
            }
        });
        nearest_hit
    }

    /// Returns the contacts of the solids of `node`, moved by `offset`, in no particular order.
    fn collect_node_contacts(&mut self, node: NodeId, offset: Vec3) -> Vec<Contact> {
        let Some(collider) = self.scene.nodes[node].collider() else { return Vec::new() };
        self.filter.mask = collider.from_mask;
        let transform = self.scene.get_net_transform(node).rounded();
        let transform = Affine::new(transform.linear(), transform.origin() + offset);
        let mut contacts = Vec::new();
        for (from_solid, solid) in collider.solids.iter().enumerate() {
            let attribute_contact = |contact: Contact| Contact {
                from_solid,
                is_tangible: contact.is_tangible && solid.is_tangible,
                ..contact
            };
            contacts.extend(self.collect_contacts(&solid.shape, transform).into_iter().map(attribute_contact));
        }
        contacts
    }
}

fn create_span(ray: &Ray) -> Option<LineSpan> {
    let direction = ray.compute_unit_direction()?;
    Some(LineSpan { origin: ray.origin, direction, min_distance: 0.0, max_distance: ray.length })
}

/// Returns the offset that resolves all overlaps, as far as a few iterations can. `collect_contacts` returns the
/// contacts at an offset, and `compute_push` the offset that resolves one of them.
pub(super) fn resolve_overlaps(
    mut collect_contacts: impl FnMut(Vec3) -> Vec<Contact>,
    compute_push: impl Fn(&Contact) -> Vec3,
) -> Vec3 {
    let mut offset = Vec3::zero();
    for _ in 0..MAX_PUSH_ITERATIONS {
        let mut contacts = collect_contacts(offset);
        contacts.retain(|contact| contact.is_tangible && contact.depth > 0.0);
        sort_contacts(&mut contacts);
        let is_significant = |push: &Vec3| push.magnitude() > 4.0 * f32::EPSILON * contacts[0].point.magnitude();
        let Some(push) = contacts.iter().map(&compute_push).find(is_significant) else { break };
        offset += push;
    }
    offset
}

impl Scene {
    /// Updates the index, which the first call builds, and calls `run` with a query.
    #[track_caller]
    pub(super) fn run_query<T>(&mut self, filter: CollisionFilter, run: impl FnOnce(&mut Query<'_>) -> T) -> T {
        unwrap_or_panic(self.validate_node(filter.root));
        let mut index =
            self.change_log.collision_index.take().unwrap_or_else(|| Box::new(CollisionIndex::from_scene(self)));
        index.apply_changes(self);
        let result = run(&mut Query { scene: self, index: &mut index, filter });
        self.change_log.collision_index = Some(index);
        result
    }

    /// Returns the filter for the tree that `node` is in, without the subtree of `node`.
    #[track_caller]
    pub(super) fn create_filter_around(&self, node: NodeId) -> CollisionFilter {
        CollisionFilter::new(self.get(node).get_top()).excluding(node)
    }

    /// Moves `node` by the world-space `offset`.
    pub(super) fn translate_in_world(&mut self, node: NodeId, offset: Vec3) {
        let world_to_parent = self.get_transform_to_parent_space(None, node).linear();
        let pos = self.get(node).get_pos() + world_to_parent * offset;
        if !offset.is_zero() && pos.is_finite() {
            self.node(node).set_pos(pos);
        }
    }

    /// Tests the collider of `node` against those in the rest of its tree, outside its own subtree, that match its
    /// `from_mask`. Overlaps come first, from the deepest, and then the hits of rays and segments, from the nearest.
    ///
    /// ```
    /// use ailurus::prelude::*;
    ///
    /// let mut scene = Scene::new();
    /// let render = scene.new_root("render");
    /// let floor = scene.node(render).attach(Collider::new(Shape::plane([0.0; 3], [0.0, 0.0, 1.0]))).id();
    /// let ball = scene.node(render).attach(Collider::new(Shape::sphere([0.0; 3], 1.0))).set_z(0.75).id();
    ///
    /// let contact = scene.find_contacts(ball)[0];
    /// assert_eq!((contact.node, contact.normal, contact.depth), (floor, Vec3::unit_z(), 0.25));
    /// ```
    ///
    /// # Panics
    /// If `node` was removed.
    #[track_caller]
    pub fn find_contacts(&mut self, node: NodeId) -> Vec<Contact> {
        let mut contacts =
            self.run_query(self.create_filter_around(node), |query| query.collect_node_contacts(node, Vec3::zero()));
        sort_contacts(&mut contacts);
        contacts
    }

    /// Returns the contacts of the world-space `shape` with the solids that `filter` selects, from the deepest.
    ///
    /// # Panics
    /// If the filter's root was removed.
    #[track_caller]
    pub fn find_overlaps(&mut self, filter: impl Into<CollisionFilter>, shape: &Shape) -> Vec<Contact> {
        let mut contacts = self.run_query(filter.into(), |query| query.collect_overlaps(shape));
        sort_contacts(&mut contacts);
        contacts
    }

    /// Returns the nearest point at which `ray` enters a solid that `filter` selects and the ray's mask matches. A solid
    /// that contains the ray's origin is not hit. [`pick`](Self::pick) tests visible meshes instead.
    ///
    /// # Panics
    /// If the filter's root was removed.
    #[track_caller]
    pub fn cast_ray(&mut self, filter: impl Into<CollisionFilter>, ray: Ray) -> Option<Contact> {
        let filter = filter.into();
        self.run_query(filter.with_mask(filter.mask & ray.mask), |query| query.cast_ray(&ray))
    }

    /// Like [`cast_ray`](Self::cast_ray), but returns every hit, from the nearest. A mesh is hit wherever the ray
    /// crosses it.
    ///
    /// # Panics
    /// If the filter's root was removed.
    #[track_caller]
    pub fn cast_ray_all(&mut self, filter: impl Into<CollisionFilter>, ray: Ray) -> Vec<Contact> {
        let filter = filter.into();
        let collect_hits = |query: &mut Query<'_>| create_span(&ray).map(|span| query.collect_line_hits(&span));
        let mut hits = self.run_query(filter.with_mask(filter.mask & ray.mask), collect_hits).unwrap_or_default();
        sort_contacts(&mut hits);
        hits
    }

    /// Returns the first solid that the world-space `shape` would hit while it moves by `motion`. The shape must be a
    /// sphere, a capsule, a box or a mesh. A solid that it already touches is hit only if the motion leads deeper.
    ///
    /// ```
    /// use ailurus::prelude::*;
    ///
    /// let mut scene = Scene::new();
    /// let render = scene.new_root("render");
    /// scene.node(render).attach(Collider::new(Shape::cuboid([0.0, 10.0, 0.0], [8.0, 0.1, 8.0])));
    ///
    /// let hit = scene.sweep(render, &Shape::sphere([0.0; 3], 0.45), [0.0, 100.0, 0.0]).unwrap();
    /// assert!((hit.distance - 9.5).abs() < 1e-4);
    /// ```
    ///
    /// # Panics
    /// If the filter's root was removed.
    #[track_caller]
    pub fn sweep(&mut self, filter: impl Into<CollisionFilter>, shape: &Shape, motion: impl ToVec3) -> Option<Contact> {
        self.run_query(filter.into(), |query| query.sweep_shape(shape, motion.to_vec3())).map(|(hit, _)| hit)
    }

    /// Moves `node` the shortest way out of the tangible solids that the colliders in its subtree overlap, like
    /// Panda3D's `CollisionHandlerPusher`. Returns the offset, in world space.
    ///
    /// # Panics
    /// If `node` was removed.
    #[track_caller]
    pub fn push_out(&mut self, node: NodeId) -> Vec3 {
        self.push_out_with(node, |contact| contact.point - contact.interior_point)
    }

    /// Like [`push_out`](Self::push_out), but keeps the node's height. It ignores floors and ceilings.
    ///
    /// # Panics
    /// If `node` was removed.
    #[track_caller]
    pub fn push_out_horizontally(&mut self, node: NodeId) -> Vec3 {
        self.push_out_with(node, |contact| {
            let push = (contact.point - contact.interior_point).truncate().extend(0.0);
            // Leaving a surface within 30 degrees of level would take more than twice its depth.
            let stretch = contact.depth.powi(2) / push.magnitude2();
            if stretch <= 4.0 { push * stretch } else { Vec3::zero() }
        })
    }

    #[track_caller]
    fn push_out_with(&mut self, node: NodeId, compute_push: impl Fn(&Contact) -> Vec3) -> Vec3 {
        let offset = self.run_query(self.create_filter_around(node), |query| {
            let scene = query.scene;
            let collect_contacts =
                |offset| scene.iter_subtree(node).flat_map(|(id, _)| query.collect_node_contacts(id, offset)).collect();
            resolve_overlaps(collect_contacts, compute_push)
        });
        self.translate_in_world(node, offset);
        offset
    }
}
