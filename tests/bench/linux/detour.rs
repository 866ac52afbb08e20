//! A line between the players of one process: packets to our own address leave by a TUN device,
//! and are put back late.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Instant;
use std::{fs, thread};

use super::kernel::ip;
use super::line::{InFlight, Line, MAX_PACKET, Uplink};
use crate::Fallible;

pub const INTERFACE: &str = "far";
pub const ADDRESS: Ipv4Addr = Ipv4Addr::new(10, 9, 0, 1);

pub fn impose(line: Line) -> Fallible {
    let device = Arc::new(tun::create(tun::Configuration::default().tun_name(INTERFACE).up())?);
    ip(&format!("address add {ADDRESS}/32 dev {INTERFACE}"))?;
    ip(&format!("route add {ADDRESS} dev {INTERFACE} table 9"))?;
    ip("rule add pref 20 lookup local")?;
    ip(&format!("rule add pref 10 iif lo to {ADDRESS} lookup 9"))?;
    ip("rule del pref 0")?;
    for scope in ["all", INTERFACE] {
        fs::write(format!("/proc/sys/net/ipv4/conf/{scope}/accept_local"), "1")?;
        fs::write(format!("/proc/sys/net/ipv4/conf/{scope}/rp_filter"), "0")?;
    }
    let (in_flight, mut uplink) = (InFlight::start(), Uplink::new(line, 1));
    thread::spawn(move || {
        let mut buffer = [0; MAX_PACKET];
        while let Ok(bytes) = device.recv(&mut buffer) {
            if let Some(due) = uplink.carry(Instant::now(), bytes) {
                in_flight.add(due, &device, &buffer[..bytes])?;
            }
        }
        Fallible::Ok(())
    });
    Ok(())
}
