//! Decides which of a list of shader files are the stages of one shader.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::loader::Loader;
use super::shaders::is_cg;
use crate::diagnostic::Result;
use crate::interface::Stage;

/// The words at the end of a file name that give its language or its stage.
const NAME_SUFFIXES: &str = "cg sha glsl v vs vsh vert vertex vshader g gs gsh geom geometry gshader f fs fsh frag \
    fragment fshader tesc tese tcs tes";

/// Files of one language that have no stage in common.
struct FileGroup {
    names: Vec<PathBuf>,
    is_cg: bool,
    stages: Vec<Stage>,
}

impl FileGroup {
    /// Whether it lacks a stage that another file may supply.
    fn is_partial(&self) -> bool {
        let is_graphics_stage = |stage: &Stage| (Stage::Vertex..=Stage::Fragment).contains(stage);
        let is_complete = self.stages.contains(&Stage::Vertex) && self.stages.contains(&Stage::Fragment);
        self.stages.iter().any(is_graphics_stage) && !is_complete
    }

    fn can_merge(&self, other: &Self) -> bool {
        self.is_cg == other.is_cg && !self.stages.iter().any(|stage| other.stages.contains(stage))
    }

    fn merge(&mut self, other: &Self) {
        self.names.extend_from_slice(&other.names);
        self.stages.extend_from_slice(&other.stages);
    }
}

impl Loader {
    /// Divides `names` into shaders, each of which [`load_shader_stages`](Self::load_shader_stages) can load.
    ///
    /// Files with different stages belong together if their names differ only in a final word for the stage, as
    /// `water.vert` and `water.frag` or `water_v.glsl` and `water_f.glsl` do. Of the remaining files that lack a
    /// stage, one that is the only file of its stage is added to all the others. A file that cannot be read or parsed
    /// is a shader by itself.
    pub fn group_shader_files(&self, names: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<Vec<PathBuf>> {
        let mut groups: Vec<FileGroup> = Vec::new();
        let mut indices_by_base_name = FxHashMap::<PathBuf, usize>::default();
        for name in names {
            let name = name.as_ref();
            let (is_cg, stages) = self.detect_stages(name).unwrap_or_default();
            let file = FileGroup { names: vec![name.to_owned()], is_cg, stages };
            if file.is_partial() {
                let index = *indices_by_base_name.entry(get_base_name(name)).or_insert(groups.len());
                if let Some(group) = groups.get_mut(index).filter(|group| group.can_merge(&file)) {
                    group.merge(&file);
                    continue;
                }
            }
            groups.push(file);
        }
        for is_cg in [false, true] {
            for stage in Stage::ALL {
                distribute_only_file(&mut groups, is_cg, stage);
            }
        }
        groups.into_iter().map(|group| group.names).collect()
    }

    /// Whether the file `name` is Cg, and the stages that it has.
    fn detect_stages(&self, name: &Path) -> Result<(bool, Vec<Stage>)> {
        let file = self.read_shader_file(name)?;
        if is_cg(&file.path, &file.bytes)? {
            let unit = file.parse_cg()?;
            let stages = [Stage::Vertex, Stage::Geometry, Stage::Fragment];
            return Ok((true, stages.into_iter().filter(|stage| unit.defines(stage.default_entry())).collect()));
        }
        Ok((false, file.to_glsl_source().split_stages()?.into_iter().map(|(stage, _)| stage).collect()))
    }
}

/// If exactly one partial group of a language has `stage`, merges it into every other partial group that can take it.
fn distribute_only_file(groups: &mut Vec<FileGroup>, is_cg: bool, stage: Stage) {
    let has_stage = |group: &FileGroup| group.is_cg == is_cg && group.is_partial() && group.stages.contains(&stage);
    let [index] = (0..groups.len()).filter(|&index| has_stage(&groups[index])).collect::<Vec<_>>()[..] else { return };
    let shared_group = groups.remove(index);
    let mut recipient_count = 0;
    for group in groups.iter_mut().filter(|group| group.is_partial() && group.can_merge(&shared_group)) {
        group.merge(&shared_group);
        recipient_count += 1;
    }
    if recipient_count == 0 {
        groups.insert(index, shared_group);
    }
}

/// Returns `name` without its extensions and a final word for its stage: `water` for `water_v.glsl`.
fn get_base_name(name: &Path) -> PathBuf {
    let file_name = name.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let mut base_name = file_name.as_str();
    while let Some((prefix, word)) = base_name.rsplit_once(['.', '_', '-'])
        && NAME_SUFFIXES.split(' ').any(|suffix| suffix == word)
    {
        base_name = prefix;
    }
    name.with_file_name(base_name)
}
