//! The disk cache of program binaries.
//!
//! A file is named for a hash of the driver's identity and the program's sources. It holds a checksum, the binary's
//! format and the binary. Files are replaced atomically and verified when read, so processes can share a directory, and
//! a damaged file is only a miss. The cache is optional, so every I/O error is one too.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::SystemTime;

use glium::program::Binary;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

/// Overrides the directory of the engine's caches. If it is empty, nothing is cached.
const DIRECTORY_VARIABLE: &str = "AILURUS_CACHE_DIR";
const EXTENSION: &str = "program";
/// The least recently used files are deleted above this total size.
const MAX_TOTAL_BYTES: u64 = 128 << 20;

/// Identifies a program on one driver.
#[derive(Clone, Copy)]
pub(super) struct StoreKey(u128);

pub(super) struct ProgramStore {
    directory: PathBuf,
    /// The hash of the driver's identity.
    driver_hash: u128,
    max_total_bytes: u64,
    /// How many more bytes this process may write before it measures the directory again.
    write_allowance: u64,
}

impl ProgramStore {
    /// The user's store for the driver that `driver_identity` describes, unless caching is disabled.
    pub fn open(driver_identity: &str) -> Option<Self> {
        let root = match std::env::var_os(DIRECTORY_VARIABLE) {
            Some(directory) if directory.is_empty() => return None,
            Some(directory) => PathBuf::from(directory),
            None => dirs::cache_dir()?.join("ailurus"),
        };
        Some(Self::new(root.join("programs"), driver_identity, MAX_TOTAL_BYTES))
    }

    fn new(directory: PathBuf, driver_identity: &str, max_total_bytes: u64) -> Self {
        Self { directory, driver_hash: xxh3_128(driver_identity.as_bytes()), max_total_bytes, write_allowance: 0 }
    }

    /// `sources` has an entry for every stage, which is empty if the stage is absent.
    pub fn compute_key<'a>(&self, sources: impl IntoIterator<Item = &'a str>) -> StoreKey {
        let mut hasher = Xxh3::new();
        hasher.update(&self.driver_hash.to_le_bytes());
        for source in sources {
            hasher.update(&source.len().to_le_bytes());
            hasher.update(source.as_bytes());
        }
        StoreKey(hasher.digest128())
    }

    fn get_path(&self, key: StoreKey) -> PathBuf {
        self.directory.join(format!("{:032x}.{EXTENSION}", key.0))
    }

    pub fn load_binary(&self, key: StoreKey) -> Option<Binary> {
        let path = self.get_path(key);
        let bytes = fs::read(&path).ok()?;
        let (checksum, payload) = bytes.split_first_chunk()?;
        let (format, content) = payload.split_first_chunk().filter(|_| compute_checksum(key, payload) == *checksum)?;
        // The modification time is the time of last use.
        _ = File::options().append(true).open(path).and_then(|file| file.set_modified(SystemTime::now()));
        Some(Binary { format: u32::from_le_bytes(*format), content: content.to_vec() })
    }

    pub fn save_binary(&mut self, key: StoreKey, binary: &Binary) {
        if let Err(error) = self.write_file(key, binary) {
            log::debug!("cannot write to the program cache in {}: {error}", self.directory.display());
        }
    }

    fn write_file(&mut self, key: StoreKey, binary: &Binary) -> io::Result<()> {
        let payload = [&binary.format.to_le_bytes()[..], &binary.content].concat();
        let bytes = [&compute_checksum(key, &payload)[..], &payload].concat();
        fs::create_dir_all(&self.directory)?;
        if self.write_allowance < bytes.len() as u64 {
            self.write_allowance = self.max_total_bytes / 8;
            self.evict_least_recently_used(self.max_total_bytes - self.write_allowance)?;
        }
        self.write_allowance =
            self.write_allowance.checked_sub(bytes.len() as u64).ok_or(io::ErrorKind::FileTooLarge)?;
        // With the same extension, a temporary file that a crash leaves behind is evicted like any other.
        let mut file = tempfile::Builder::new().suffix(&format!(".{EXTENSION}")).tempfile_in(&self.directory)?;
        file.write_all(&bytes)?;
        file.persist(self.get_path(key))?;
        Ok(())
    }

    fn evict_least_recently_used(&self, max_retained_bytes: u64) -> io::Result<()> {
        // Another process may delete a file at any time.
        let files = fs::read_dir(&self.directory)?.filter_map(|entry| {
            let path = entry.ok()?.path();
            let metadata = path.metadata().ok().filter(|_| path.extension() == Some(EXTENSION.as_ref()))?;
            Some((metadata.modified().ok()?, metadata.len(), path))
        });
        let mut files: Vec<_> = files.collect();
        files.sort_unstable();
        let mut total_bytes = 0;
        for (_, byte_count, path) in files.into_iter().rev() {
            total_bytes += byte_count;
            if total_bytes > max_retained_bytes {
                _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

/// It includes the key, so that a file under another name is rejected.
fn compute_checksum(key: StoreKey, payload: &[u8]) -> [u8; 16] {
    (xxh3_128(payload) ^ key.0).to_le_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_binary(fill: u8) -> Binary {
        Binary { format: 7, content: vec![fill; 1000] }
    }

    #[test]
    fn a_binary_is_found_only_for_its_driver_and_sources() {
        let directory = tempfile::tempdir().unwrap();
        let mut store = ProgramStore::new(directory.path().into(), "driver 1", 1 << 20);
        store.save_binary(store.compute_key(["ab", "c"]), &create_binary(1));

        let second_process = ProgramStore::new(directory.path().into(), "driver 1", 1 << 20);
        let binary = second_process.load_binary(second_process.compute_key(["ab", "c"])).unwrap();
        assert_eq!((binary.format, binary.content), (7, vec![1; 1000]));
        assert!(store.load_binary(store.compute_key(["a", "bc"])).is_none());
        let other_driver = ProgramStore::new(directory.path().into(), "driver 2", 1 << 20);
        assert!(other_driver.load_binary(other_driver.compute_key(["ab", "c"])).is_none());
    }

    #[test]
    fn a_damaged_file_is_a_miss() {
        let directory = tempfile::tempdir().unwrap();
        let mut store = ProgramStore::new(directory.path().into(), "driver", 1 << 20);
        let key = store.compute_key(["source"]);
        store.save_binary(key, &create_binary(1));
        let intact = fs::read(store.get_path(key)).unwrap();
        let mut flipped = intact.clone();
        flipped[500] ^= 1;
        for damaged in [&flipped[..], &intact[..900], &intact[..17], &[]] {
            fs::write(store.get_path(key), damaged).unwrap();
            assert!(store.load_binary(key).is_none(), "with {} bytes", damaged.len());
        }
    }

    #[test]
    fn the_total_size_is_bounded_and_foreign_files_stay() {
        let directory = tempfile::tempdir().unwrap();
        fs::write(directory.path().join("notes.txt"), "text").unwrap();
        let mut store = ProgramStore::new(directory.path().into(), "driver", 20_000);
        for index in 0..100 {
            let key = store.compute_key([index.to_string().as_str()]);
            store.save_binary(key, &create_binary(index));
            assert!(store.load_binary(key).is_some());
            let sizes = directory.path().read_dir().unwrap().map(|entry| entry.unwrap().metadata().unwrap().len());
            assert!(sizes.sum::<u64>() <= 20_004);
        }
        assert!(directory.path().join("notes.txt").exists());
    }
}
