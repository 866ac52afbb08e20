//! A quota of CPU time for one process, through a control group of our own. It needs root.

use std::fs;
use std::path::{Path, PathBuf};

use crate::Fallible;

const ROOT: &str = "/sys/fs/cgroup";
/// Short, so that a quota feels like a slow machine and not like one that keeps stopping.
const PERIOD_MICROS: f64 = 20_000.0;

/// Drop it after its process has ended, as only an empty group can be removed.
pub struct Cgroup {
    folder: PathBuf,
    is_version_1: bool,
}

impl Cgroup {
    pub fn new() -> Fallible<Self> {
        let is_version_1 = Path::new(ROOT).join("cpu/cpu.cfs_quota_us").exists();
        let parent = if is_version_1 { Path::new(ROOT).join("cpu") } else { ROOT.into() };
        let folder = parent.join(format!("hobnob-bench-{}", std::process::id()));
        fs::create_dir(&folder)
            .map_err(|error| format!("can't make {}: {error}; run as root", folder.display()))?;
        Ok(Self { folder, is_version_1 })
    }

    pub fn add(&self, process: u32) -> Fallible {
        self.write("cgroup.procs", &process.to_string())
    }

    pub fn limit(&self, cores: f64) -> Fallible {
        let quota = (cores * PERIOD_MICROS).round();
        if !self.is_version_1 {
            return self.write("cpu.max", &format!("{quota} {PERIOD_MICROS}"));
        }
        self.write("cpu.cfs_period_us", &PERIOD_MICROS.to_string())?;
        self.write("cpu.cfs_quota_us", &quota.to_string())
    }

    fn write(&self, file: &str, text: &str) -> Fallible {
        let path = self.folder.join(file);
        Ok(fs::write(&path, text)
            .map_err(|error| format!("can't set {}: {error}", path.display()))?)
    }
}

impl Drop for Cgroup {
    fn drop(&mut self) {
        drop(fs::remove_dir(&self.folder));
    }
}
