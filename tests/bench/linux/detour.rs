//! Lines between the players of one process. Each has an address of its own, and packets to those
//! leave by a TUN device and are put back late.

use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex};
use std::time::Instant;
use std::{fs, thread};

use super::kernel::ip;
use super::line::{self, InFlight, Line, MAX_PACKET, Uplink};
use super::locked;
use crate::Fallible;

pub const INTERFACE: &str = "far";
const SUBNET: &str = "10.9.0.0/24";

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
        let (uplinks, in_flight) = (detour.uplinks.clone(), InFlight::start());
        let carry = move |packet: &[u8]| {
            let [from, to] = line::ends(packet)?.map(|end| ips.binary_search(&end).ok());
            let mut uplinks = locked(&uplinks);
            uplinks[to?].as_ref()?;
            uplinks[from?].as_mut()?.carry(Instant::now(), packet.len())
        };
        thread::spawn(move || {
            let mut buffer = [0; MAX_PACKET];
            while let Ok(bytes) = device.recv(&mut buffer) {
                if let Some(due) = carry(&buffer[..bytes]) {
                    in_flight.add(due, &device, &buffer[..bytes])?;
                }
            }
            Fallible::Ok(())
        });
        Ok(detour)
    }

    /// Gives a player another line, or cuts it off.
    pub fn set_line(&self, player: usize, line: Option<Line>) {
        locked(&self.uplinks)[player] = line.map(|line| Uplink::new(line, player as u64));
    }
}
