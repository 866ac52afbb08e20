//! Lines between the players of one process. Each has an address of its own, and packets to those
//! leave by a TUN device and are put back late.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};
use std::{fs, thread};

use super::kernel::ip;
use super::line::{Line, Uplink};
use super::locked;
use crate::Fallible;

pub const INTERFACE: &str = "far";
const SUBNET: &str = "10.9.0.0/24";
/// Over the device's MTU.
const MAX_PACKET: usize = 2048;

pub struct Detour {
    pub ips: Vec<Ipv4Addr>,
    /// By player. Nothing passes to or from one that has none.
    uplinks: Arc<Mutex<Vec<Option<Uplink>>>>,
}

impl Detour {
    pub fn new(players: usize, line: Line) -> Fallible<Self> {
        let device = Arc::new(tun::create(tun::Configuration::default().tun_name(INTERFACE).up())?);
        let ips: Vec<_> = (1..=players.try_into()?).map(|at| Ipv4Addr::new(10, 9, 0, at)).collect();
        for address in &ips {
            ip(&format!("address add {address}/32 dev {INTERFACE}"))?;
        }
        ip(&format!("route add {SUBNET} dev {INTERFACE} table 9"))?;
        ip("rule add pref 20 lookup local")?;
        ip(&format!("rule add pref 10 iif lo to {SUBNET} lookup 9"))?;
        ip("rule del pref 0")?;
        for scope in ["all", INTERFACE] {
            fs::write(format!("/proc/sys/net/ipv4/conf/{scope}/accept_local"), "1")?;
            fs::write(format!("/proc/sys/net/ipv4/conf/{scope}/rp_filter"), "0")?;
        }
        let uplinks = (0..players).map(|seed| Some(Uplink::new(line, seed as u64))).collect();
        let detour = Self { ips: ips.clone(), uplinks: Arc::new(Mutex::new(uplinks)) };
        let (uplinks, exit) = (detour.uplinks.clone(), device.clone());
        let (in_flight, sent) = mpsc::channel();
        thread::spawn(move || deliver(&sent, &exit));
        let carry = move |packet: &[u8]| {
            let [from, to] = ends(packet)?.map(|end| ips.binary_search(&end).ok());
            let mut uplinks = locked(&uplinks);
            uplinks[to?].as_ref()?;
            uplinks[from?].as_mut()?.carry(Instant::now(), packet.len())
        };
        thread::spawn(move || {
            let mut buffer = [0; MAX_PACKET];
            while let Ok(bytes) = device.recv(&mut buffer) {
                if let Some(due) = carry(&buffer[..bytes]) {
                    in_flight.send((due, buffer[..bytes].to_vec()))?;
                }
            }
            Fallible::Ok(())
        });
        Ok(detour)
    }

    /// By player, since it got its present line.
    pub fn bytes_sent(&self) -> Vec<u64> {
        locked(&self.uplinks)
            .iter()
            .map(|it| it.as_ref().map_or(0, |uplink| uplink.bytes))
            .collect()
    }

    /// Gives a player another line, or cuts it off.
    pub fn set_line(&self, player: usize, line: Option<Line>) {
        locked(&self.uplinks)[player] = line.map(|line| Uplink::new(line, player as u64));
    }
}

/// Holds packets, and puts each back when it is due.
fn deliver(sent: &mpsc::Receiver<(Instant, Vec<u8>)>, device: &tun::Device) {
    // The count keeps apart packets that are due at once.
    let mut held: BTreeMap<(Instant, u64), Vec<u8>> = BTreeMap::new();
    for count in 0.. {
        let wait = held.keys().next().map_or(Duration::MAX, |(due, _)| *due - Instant::now());
        if !wait.is_zero() {
            match sent.recv_timeout(wait) {
                Ok((due, packet)) => drop(held.insert((due, count), packet)),
                Err(mpsc::RecvTimeoutError::Timeout) => {}
                Err(mpsc::RecvTimeoutError::Disconnected) => return,
            }
        } else if let Some((_, packet)) = held.pop_first() {
            let _lost = device.send(&packet);
        }
    }
}

/// The source and the destination of an IPv4 packet.
fn ends(packet: &[u8]) -> Option<[Ipv4Addr; 2]> {
    let address = |at: usize| Some((*packet.get(at..)?.first_chunk::<4>()?).into());
    (packet.first()? >> 4 == 4).then_some([address(12)?, address(16)?])
}
