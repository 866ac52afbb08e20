//! What the kernel counts for a trial, and its `ip` command.

use std::collections::BTreeMap;
use std::fs;
use std::time::Duration;

use crate::Fallible;

/// `/proc` counts CPU time in hundredths of a second on every architecture.
const CLOCK_TICK: Duration = Duration::from_millis(10);

pub fn ip(arguments: &str) -> Fallible {
    let status = std::process::Command::new("ip").args(arguments.split(' ')).status();
    match status.map_err(|error| format!("can't run `ip`, from iproute2: {error}"))?.success() {
        true => Ok(()),
        false => Err(format!("`ip {arguments}` failed").into()),
    }
}

fn number_after(file: &str, label: &str, skip: usize) -> Fallible<u64> {
    let text = fs::read_to_string(file)?;
    let field = text.rsplit_once(label).and_then(|(_, rest)| rest.split_whitespace().nth(skip));
    Ok(field.ok_or(format!("no {label} in {file}"))?.parse()?)
}

/// IP packets, headers included, that have crossed an interface of this namespace.
pub fn bytes_sent(interface: &str) -> Fallible<u64> {
    number_after("/proc/self/net/dev", &format!("{interface}:"), 8)
}

/// User and system time.
pub fn cpu_time(process: u32) -> Fallible<Duration> {
    let ticks = |field| number_after(&format!("/proc/{process}/stat"), ")", field);
    Ok(CLOCK_TICK * u32::try_from(ticks(11)? + ticks(12)?)?)
}

/// The time for which the host of a virtual machine has run something else, summed over the cores.
pub fn stolen_time() -> Fallible<Duration> {
    Ok(CLOCK_TICK * u32::try_from(number_after("/proc/stat", "cpu ", 7)?)?)
}

pub struct Thread {
    pub name: String,
    pub cpu_time: Duration,
}

/// Those of this process, by ID.
pub fn threads() -> Fallible<BTreeMap<u32, Thread>> {
    let mut threads = BTreeMap::new();
    for entry in fs::read_dir("/proc/self/task")? {
        let entry = entry?;
        let read = |file| fs::read_to_string(entry.path().join(file));
        // It may have ended meanwhile.
        let (Ok(name), Ok(times)) = (read("comm"), read("schedstat")) else { continue };
        let cpu_time = Duration::from_nanos(times.split(' ').next().unwrap_or_default().parse()?);
        let thread = Thread { name: name.trim().into(), cpu_time };
        threads.insert(entry.file_name().to_string_lossy().parse()?, thread);
    }
    Ok(threads)
}
