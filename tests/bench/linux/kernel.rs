//! What the kernel knows and does for a trial: counters, and a link with delay.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::net::Ipv4Addr;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{fs, thread};

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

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

pub fn resident_megabytes(process: u32) -> Fallible<f64> {
    Ok(number_after(&format!("/proc/{process}/status"), "VmRSS:", 0)? as f64 * 1024.0 / 1e6)
}

/// What happens to each packet between two players.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Distance {
    pub one_way_ms: f64,
    /// Up to this much more or less, evenly.
    pub jitter_ms: f64,
    pub loss: f64,
}

impl Distance {
    pub const INTERFACE: &str = "far";
    pub const ADDRESS: Ipv4Addr = Ipv4Addr::new(10, 9, 0, 1);

    /// Makes packets to our own [`Self::ADDRESS`] leave by a TUN device, and puts them back late.
    pub fn impose(self) -> Fallible {
        let (far, address) = (Self::INTERFACE, Self::ADDRESS);
        let device = Arc::new(tun::create(tun::Configuration::default().tun_name(far).up())?);
        ip(&format!("address add {address}/32 dev {far}"))?;
        ip(&format!("route add {address} dev {far} table 9"))?;
        ip("rule add pref 20 lookup local")?;
        ip(&format!("rule add pref 10 iif lo to {address} lookup 9"))?;
        ip("rule del pref 0")?;
        for scope in ["all", far] {
            fs::write(format!("/proc/sys/net/ipv4/conf/{scope}/accept_local"), "1")?;
            fs::write(format!("/proc/sys/net/ipv4/conf/{scope}/rp_filter"), "0")?;
        }
        let (in_flight, arrivals) = mpsc::channel();
        let reader = device.clone();
        thread::spawn(move || {
            let (mut rng, mut packet) = (StdRng::seed_from_u64(1), [0; 2048]);
            while let Ok(length) = reader.recv(&mut packet) {
                let delay = self.one_way_ms + rng.random_range(-self.jitter_ms..=self.jitter_ms);
                let due = Instant::now() + Duration::from_secs_f64(delay / 1e3);
                if !rng.random_bool(self.loss)
                    && in_flight.send((due, packet[..length].to_vec())).is_err()
                {
                    return;
                }
            }
        });
        thread::spawn(move || deliver(&device, &arrivals));
        Ok(())
    }
}

fn deliver(device: &tun::Device, arrivals: &mpsc::Receiver<(Instant, Vec<u8>)>) -> Fallible {
    let mut held: BinaryHeap<Reverse<(Instant, Vec<u8>)>> = BinaryHeap::new();
    loop {
        let wait = held.peek().map_or(Duration::from_secs(1), |next| next.0.0 - Instant::now());
        match wait.is_zero() {
            true => drop(held.pop().map(|Reverse((_, packet))| device.send(&packet)).transpose()?),
            false => held.extend(arrivals.recv_timeout(wait).ok().map(Reverse)),
        }
    }
}
