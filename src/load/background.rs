//! Loads a model on a background thread while rendering continues.

use std::thread::{self, JoinHandle};

use super::progress::Progress;
use crate::diagnostic::{Error, Result};
use crate::scene::Model;

/// A model load in progress, from [`Loader::start_loading_model`](crate::Loader::start_loading_model).
///
/// Dropping it lets the thread finish, and discards the model.
#[derive(Debug)]
pub struct Loading {
    progress: Progress,
    thread: Option<JoinHandle<Result<Model>>>,
}

impl Loading {
    pub(super) fn spawn_thread(load_model: impl FnOnce(Progress) -> Result<Model> + Send + 'static) -> Self {
        let progress = Progress::default();
        let thread_progress = progress.clone();
        Self { progress, thread: Some(thread::spawn(move || load_model(thread_progress))) }
    }

    /// An estimate of the completed fraction. It never decreases, and is 1 exactly when the load has finished.
    pub fn progress(&self) -> f32 {
        let is_finished = self.thread.as_ref().is_none_or(JoinHandle::is_finished);
        if is_finished { 1.0 } else { self.progress.get_fraction().min(0.99) }
    }

    /// Returns the result on the first call after the load has finished, and otherwise `None`. It does not block.
    pub fn poll(&mut self) -> Option<Result<Model>> {
        self.thread.take_if(|thread| thread.is_finished()).map(join_thread)
    }

    /// Blocks until the load has finished.
    ///
    /// # Errors
    /// If the load failed, or [`poll`](Self::poll) has already returned its result.
    pub fn wait(self) -> Result<Model> {
        let thread = self.thread.ok_or_else(|| Error::Invalid("`poll` has already returned this model".into()))?;
        join_thread(thread)
    }
}

fn join_thread(thread: JoinHandle<Result<Model>>) -> Result<Model> {
    thread.join().unwrap_or_else(|payload| std::panic::resume_unwind(payload))
}
