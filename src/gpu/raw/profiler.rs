//! Timer queries, debug groups and object labels, for the frame statistics and for tools such as RenderDoc.

use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use glium::backend::Context;
use glow::HasContext;
use rustc_hash::FxHashMap;

use super::RawGl;
use crate::scene::PassId;

/// Jobs are not timed while this many are waiting for the GPU.
const MAX_PENDING_JOBS: usize = 4096;
/// OpenGL guarantees labels of 256 bytes, with the terminator.
const MAX_LABEL_BYTES: usize = 255;

/// The kinds of objects that are labelled.
#[derive(Clone, Copy)]
#[repr(u32)]
pub(in crate::gpu) enum ObjectType {
    Program = glow::PROGRAM,
    Texture = glow::TEXTURE,
}

impl RawGl {
    /// Names an object in debugging tools, if the driver supports that.
    pub fn set_object_label(&self, context: &Context, object_type: ObjectType, id: u32, label: &str) {
        if self.functions.supports_debug() && !label.is_empty() {
            let label = &label[..label.floor_char_boundary(MAX_LABEL_BYTES)];
            // SAFETY: a label changes no state that glium caches.
            unsafe { context.exec_in_context(|| self.functions.object_label(object_type as u32, id, Some(label))) }
        }
    }
}

/// The timestamp queries around one job.
struct TimedJob {
    pass: PassId,
    frame_index: u64,
    queries: [glow::Query; 2],
}

/// Measures the GPU time of each pass without ever waiting for the GPU, and wraps each job in a debug group.
pub(in crate::gpu) struct GpuProfiler {
    context: Rc<Context>,
    gl: Rc<RawGl>,
    frame_index: u64,
    /// In submission order.
    pending_jobs: VecDeque<TimedJob>,
    /// Whether the last of `pending_jobs` has begun and not ended.
    is_timing: bool,
    free_queries: Vec<glow::Query>,
    /// The times of the latest frame that the GPU has finished.
    pass_times: FxHashMap<PassId, Duration>,
}

impl GpuProfiler {
    pub fn new(context: Rc<Context>, gl: Rc<RawGl>) -> Self {
        Self {
            context,
            gl,
            frame_index: 0,
            pending_jobs: VecDeque::new(),
            is_timing: false,
            free_queries: Vec::new(),
            pass_times: FxHashMap::default(),
        }
    }

    /// Opens a debug group named `label`, and starts adding to the time of `pass`.
    pub fn begin_job(&mut self, pass: PassId, label: &str) {
        let gl = &self.gl.functions;
        // Mesa passes these bytes on to the debug callback, where glium reads them as a C string.
        let message = format!("{}\0", &label[..label.floor_char_boundary(MAX_LABEL_BYTES - 1)]);
        let mut allocate_query = || {
            // SAFETY: it creates a new object.
            self.free_queries.pop().or_else(|| unsafe { self.context.exec_in_context(|| gl.create_query().ok()) })
        };
        let queries = (self.pending_jobs.len() < MAX_PENDING_JOBS)
            .then(|| Some([allocate_query()?, allocate_query()?]))
            .flatten();
        // SAFETY: neither call changes state that glium caches, and `end_job` closes the group.
        unsafe {
            self.context.exec_in_context(|| {
                if gl.supports_debug() {
                    gl.push_debug_group(glow::DEBUG_SOURCE_APPLICATION, 0, &message);
                }
                if let Some([start_query, _]) = queries {
                    gl.query_counter(start_query, glow::TIMESTAMP);
                }
            });
        }
        self.is_timing = queries.is_some();
        self.pending_jobs.extend(queries.map(|queries| TimedJob { pass, frame_index: self.frame_index, queries }));
    }

    pub fn end_job(&mut self) {
        let gl = &self.gl.functions;
        // SAFETY: as in `begin_job`, which opened the group.
        unsafe {
            self.context.exec_in_context(|| {
                if let Some(job) = self.pending_jobs.back().filter(|_| self.is_timing) {
                    gl.query_counter(job.queries[1], glow::TIMESTAMP);
                }
                if gl.supports_debug() {
                    gl.pop_debug_group();
                }
            });
        }
    }

    /// Collects the results of the frames that the GPU has finished.
    pub fn end_frame(&mut self) {
        self.frame_index += 1;
        let read_query = |query, parameter| {
            // SAFETY: the query is ours, and has been issued.
            unsafe { self.context.exec_in_context(|| self.gl.functions.get_query_parameter_u64(query, parameter)) }
        };
        while let Some(frame_index) = self.pending_jobs.front().map(|job| job.frame_index) {
            let job_count = self.pending_jobs.partition_point(|job| job.frame_index == frame_index);
            // Queries complete in order.
            if read_query(self.pending_jobs[job_count - 1].queries[1], glow::QUERY_RESULT_AVAILABLE) == 0 {
                break;
            }
            self.pass_times.clear();
            for job in self.pending_jobs.drain(..job_count) {
                let [start, end] = job.queries.map(|query| read_query(query, glow::QUERY_RESULT));
                *self.pass_times.entry(job.pass).or_default() += Duration::from_nanos(end.saturating_sub(start));
                self.free_queries.extend(job.queries);
            }
        }
    }

    pub fn get_pass_time(&self, pass: PassId) -> Option<Duration> {
        self.pass_times.get(&pass).copied()
    }
}

impl Drop for GpuProfiler {
    fn drop(&mut self) {
        for query in self.pending_jobs.iter().flat_map(|job| job.queries).chain(self.free_queries.iter().copied()) {
            // SAFETY: the query is ours.
            unsafe { self.context.exec_in_context(|| self.gl.functions.delete_query(query)) }
        }
    }
}
