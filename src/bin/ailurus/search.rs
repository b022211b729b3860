//! The option that extends the search path.

use std::path::PathBuf;

use ailurus::Loader;

#[derive(clap::Args)]
pub struct SearchOptions {
    /// A directory to add to the search path
    #[arg(long, value_name = "DIR")]
    model_path: Vec<PathBuf>,
}

impl SearchOptions {
    pub fn configure_loader(&self, loader: &Loader) {
        for directory in &self.model_path {
            loader.add_search_path(directory);
        }
    }

    pub fn create_loader(&self) -> Loader {
        let loader = Loader::default();
        self.configure_loader(&loader);
        loader
    }
}
