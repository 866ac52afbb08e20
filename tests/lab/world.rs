//! An internet with no server of ours: homes, and a DHT of libtorrent nodes.

use std::net::SocketAddr;
use std::ops::RangeInclusive;
use std::path::Path;
use std::process::Command;

use crate::network::{Home, Host, Lab, Nat, Switch};
use crate::play::{measured, ms_until_all_see_all_move};
use crate::process::{BINARY, Process, comes_true, t_ms};

/// miniupnpd refuses the addresses that are kept for examples. These exist only on our own switch.
pub const SUBNET: &str = "11.22.33";
pub const DHT_PORT: u16 = 6881;
const DHT_NODES: RangeInclusive<u8> = 101..=112;

/// In place of the public servers, where there are none to find.
pub const NO_DHT: &str = "--dht-bootstrap=203.0.113.99:6881";
pub const NO_RELAY: &str = "--nostr=ws://203.0.113.99:7777";
pub const NO_STUN: &str = "--stun=203.0.113.99:3478";

/// Debian's packages are not seen by any other Python on the path.
pub const PYTHON: &str = "/usr/bin/python3";

pub struct World {
    pub dht: Process,
    /// The IP address of each node.
    pub nodes: Vec<String>,
    /// Runs every node. It is also everyone's default route, where stray packets end.
    pub backbone: Host,
    pub internet: Switch,
    pub lab: Lab,
}

impl World {
    pub fn new() -> Self {
        Self::with_nodes(DHT_NODES.map(|place| format!("{SUBNET}.{place}")).collect())
    }

    /// The DHT is on IPv6 alone.
    pub fn with_ipv6() -> Self {
        Self::with_nodes(DHT_NODES.map(|place| format!("2001:db8::{place}")).collect())
    }

    fn with_nodes(nodes: Vec<String>) -> Self {
        let lab = Lab::new();
        let internet = lab.switch();
        let backbone = lab.host(&internet, &format!("{SUBNET}.254"));
        backbone.add_addresses("eth0", &nodes);
        let dht = fixture(&backbone, "dht.py", &nodes);
        Self { dht, nodes, backbone, internet, lab }
    }

    /// A machine with a public address and no firewall.
    pub fn server(&self, number: u8) -> Host {
        let server = self.lab.host(&self.internet, &format!("{SUBNET}.{number}"));
        server.run(&format!("ip route add default via {}", self.backbone.ip));
        server
    }

    pub fn home(&self, number: u8, nat: Nat) -> Home {
        self.lab.home_behind(self.server(number), number, nat)
    }

    /// Gives home `number` public IPv6, behind a firewall that lets in only answers.
    pub fn add_ipv6(&self, Home { router, computer, .. }: &Home, number: u8) {
        let (outside, inside) = (format!("2001:db8::{number}"), format!("2001:db8:{number}::"));
        router.add_addresses("eth0", &[&outside]);
        router.add_addresses("inside", &[format!("{inside}1")]);
        computer.add_addresses("eth0", &[format!("{inside}2")]);
        let forward = "echo 1 > /proc/sys/net/ipv6/conf/all/forwarding";
        self.backbone.run(&format!("{forward}; ip route add {inside}/64 via {outside}"));
        router.run(&format!("{forward}; ip route add default via {}", self.nodes[0]));
        computer.run(&format!("ip route add default via {inside}1"));
        router.filter("forward", "meta nfproto ipv6 iifname eth0 ct state new drop");
        // A router finds no neighbour until its link-local address has been tried for duplicates.
        let is_settled = |host: &Host| host.run("ip address show tentative").is_empty();
        assert!(comes_true(|| [router, &self.backbone].into_iter().all(is_settled)));
    }

    /// The flags that put the lab's first two nodes in place of the public routers, and name no working relay.
    pub fn bootstrap(&self) -> Vec<String> {
        let flag = |ip: &String| {
            let at = SocketAddr::new(ip.parse().unwrap(), DHT_PORT);
            format!("--dht-bootstrap={at}")
        };
        self.nodes[..2].iter().map(flag).chain([NO_RELAY, NO_STUN].map(String::from)).collect()
    }

    pub fn bot(&self, host: &Host, args: &[&str]) -> Process {
        let bootstrap = self.bootstrap();
        host.bot(&[args, &Vec::from_iter(bootstrap.iter().map(String::as_str))].concat())
    }

    pub fn host(&self, host: &Host) -> Process {
        self.bot(host, &["--host"])
    }

    pub fn guest(&self, host: &Host, code: &str) -> Process {
        self.bot(host, &["--invite", code])
    }

    /// A host and a guest who have met, and how long that took from the guest's start.
    #[track_caller]
    pub fn meet(&self, hosts: &Host, guests: &Host) -> ([Process; 2], i64) {
        let host = self.host(hosts);
        self.key_of_announcement_since(host.started_ms);
        let guest = self.guest(guests, &host.code());
        let ms = ms_until_all_see_all_move(&[&host, &guest], guest.started_ms);
        ([host, guest], ms)
    }

    /// A host and a guest who have met, on a link of their own.
    #[track_caller]
    pub fn friends(&self, hosts: &Host, guests: &Host) -> [Process; 2] {
        let ([host, guest], ms) = self.meet(hosts, guests);
        measured("they see each other, from the guest's start", ms);
        host.routes(&guest, "direct");
        guest.routes(&host, "direct");
        [host, guest]
    }

    /// Waits for a node to store one.
    #[track_caller]
    pub fn key_of_announcement_since(&self, since_ms: i64) -> String {
        let stored = self.dht.wait_for("announce", |it| t_ms(it) >= since_ms);
        stored["key"].as_str().unwrap().to_owned()
    }

    /// `doctor` in a fresh room, once it has ended.
    #[track_caller]
    pub fn doctor(&self, host: &Host) -> Process {
        self.doctor_from(&mut host.command(BINARY))
    }

    #[track_caller]
    pub fn doctor_from(&self, binary: &mut Command) -> Process {
        let mut doctor = Process::spawn(binary.args(["doctor", "--host"]).args(self.bootstrap()));
        doctor.exit_code();
        doctor
    }
}

/// Runs one of the scripts in `fixtures`, and returns once it is ready.
#[track_caller]
pub fn fixture(host: &Host, script: &str, args: &[impl AsRef<str>]) -> Process {
    let mut probe = host.command(PYTHON);
    let is_there = probe.args(["-c", "import libtorrent"]).status().unwrap().success();
    assert!(is_there, "this test needs libtorrent for {PYTHON}: install python3-libtorrent");
    script_with(PYTHON, host, script, args)
}

#[track_caller]
pub fn script_with(python: &str, host: &Host, script: &str, args: &[impl AsRef<str>]) -> Process {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/lab/fixtures").join(script);
    let args = args.iter().map(AsRef::as_ref);
    let process = Process::spawn(host.command(python).arg("-B").arg(script).args(args));
    process.ready();
    process
}
