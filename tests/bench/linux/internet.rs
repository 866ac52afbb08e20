//! Hosts for real processes. Each is a network namespace whose default route is a TUN device, and
//! this process routes between them, so no packet reaches a real network.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader};
use std::net::Ipv4Addr;
use std::ops::Range;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Instant;

use super::line::{self, InFlight, Line, MAX_PACKET, Uplink};
use super::trace::now_ms;
use super::{kernel, locked};
use crate::Fallible;

type Routes = Arc<Mutex<Vec<(Ipv4Addr, Arc<tun::Device>)>>>;

pub struct Internet {
    routes: Routes,
    in_flight: InFlight,
    hosts: u8,
}

/// Dropping it pulls its cable: packets for it then get no answer of any kind.
pub struct Host {
    pub ip: Ipv4Addr,
    device: String,
    /// Keeps the namespace alive until its input closes, which happens however we end.
    keeper: Child,
    routes: Routes,
    offered: Arc<Mutex<Vec<Offered>>>,
}

/// A packet that a host handed to its uplink, whether or not the queue had room.
struct Offered {
    at_ms: i64,
    to: Ipv4Addr,
    bytes: usize,
}

impl Internet {
    pub fn new() -> Self {
        Self { routes: Routes::default(), in_flight: InFlight::start(), hosts: 0 }
    }

    /// All hosts share a subnet, and hear each other's multicast.
    pub fn host(&mut self, line: Line) -> Fallible<Host> {
        self.hosts += 1;
        let (ip, name) = (Ipv4Addr::new(10, 7, 0, 10 + self.hosts), format!("wan{}", self.hosts));
        let device = Arc::new(tun::create(tun::Configuration::default().tun_name(&name))?);
        let mut keeper = Command::new("unshare")
            .args(["--net", "sh", "-c", "echo; read _"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        // Its empty line says that the namespace is made.
        BufReader::new(keeper.stdout.take().ok_or("no output")?).read_line(&mut String::new())?;
        kernel::ip(&format!("link set {name} netns {}", keeper.id()))?;
        let routes = self.routes.clone();
        let host = Host { ip, device: name.clone(), keeper, routes, offered: Arc::default() };
        host.ip("link set lo up")?;
        host.ip(&format!("link set {name} addrgenmode none"))?;
        host.ip(&format!("address add {ip}/24 dev {name}"))?;
        host.ip(&format!("link set {name} up"))?;
        host.ip(&format!("route add default dev {name} src {ip}"))?;
        locked(&self.routes).push((ip, device.clone()));
        self.route_from(&host, device, Uplink::new(line, self.hosts.into()));
        Ok(host)
    }

    fn route_from(&self, host: &Host, device: Arc<tun::Device>, mut uplink: Uplink) {
        let (own, offered) = (host.ip, host.offered.clone());
        let (routes, in_flight) = (self.routes.clone(), self.in_flight.clone());
        thread::spawn(move || {
            let mut buffer = [0; MAX_PACKET];
            while let Ok(bytes) = device.recv(&mut buffer) {
                let Some([_, to]) = line::ends(&buffer[..bytes]) else { continue };
                locked(&offered).push(Offered { at_ms: now_ms(), to, bytes });
                // Before routing, so that a packet for nobody uses up the line too.
                let Some(due) = uplink.carry(Instant::now(), bytes) else { continue };
                for (ip, device) in locked(&routes).iter() {
                    if *ip == to || (to.is_multicast() && *ip != own) {
                        in_flight.add(due, device, &buffer[..bytes])?;
                    }
                }
            }
            Fallible::Ok(())
        });
    }
}

impl Host {
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new("nsenter");
        command.arg(format!("--net=/proc/{}/ns/net", self.keeper.id())).arg(program);
        command
    }

    /// An address that it has and tells of, but that no other host can reach, such as a VPN's.
    pub fn add_private_address(&self, ip: Ipv4Addr) -> Fallible {
        self.ip(&format!("address add {ip}/24 dev {}", self.device))
    }

    /// What it handed to its uplink in this time for the chosen destinations, in kbit/s.
    pub fn offered_kbit(&self, span: &Range<i64>, is_chosen: impl Fn(Ipv4Addr) -> bool) -> f64 {
        let offered = locked(&self.offered);
        let chosen = offered.iter().filter(|it| span.contains(&it.at_ms) && is_chosen(it.to));
        chosen.map(|it| it.bytes).sum::<usize>() as f64 * 8.0 / (span.end - span.start) as f64
    }

    fn ip(&self, arguments: &str) -> Fallible {
        match self.command("ip").args(arguments.split(' ')).status()?.success() {
            true => Ok(()),
            false => Err(format!("`ip {arguments}` failed on host {}", self.ip).into()),
        }
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        locked(&self.routes).retain(|(ip, _)| *ip != self.ip);
        // Waiting closes its input.
        drop(self.keeper.wait());
    }
}
