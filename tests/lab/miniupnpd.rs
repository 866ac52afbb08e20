//! The program that maps ports in many home routers, run in a router of the lab.

use std::path::Path;

use tempfile::TempDir;

use crate::network::Host;
use crate::process::{Process, eventually};

const PROGRAM: &str = "/usr/sbin/miniupnpd";

pub const ALLOW_ALL: &str = "allow 1024-65535 0.0.0.0/0 1024-65535";

/// A firewall rule.
pub const ONLY_UPNP: &str = "udp dport 5351 drop";

/// Each protocol, and a firewall rule that drops the other two.
pub const PROTOCOLS: [(&str, &str); 3] = [
    // These two share a port, and a packet starts with its version.
    ("PCP", "udp dport 1900 drop; udp dport 5351 @th,64,8 0 drop"),
    ("NAT-PMP", "udp dport 1900 drop; udp dport 5351 @th,64,8 2 drop"),
    ("UPnP", ONLY_UPNP),
];

const CHAINS: &str = "nft 'table inet upnp; delete table inet upnp; table inet upnp {
    chain passed {}; chain mapped {}; chain leaving {}
    chain arriving { type nat hook prerouting priority -100; jump mapped; }
}'";

const SETTINGS: &str = "ext_ifname=eth0
listening_ip=inside
enable_natpmp=yes
enable_upnp=yes
secure_mode=yes
uuid=00000000-0000-4000-8000-000000000001
upnp_table_name=upnp
upnp_nat_table_name=upnp
upnp_forward_chain=passed
upnp_nat_chain=mapped
upnp_nat_postrouting_chain=leaving";

pub struct Miniupnpd<'a> {
    pub daemon: Process,
    router: &'a Host,
    _folder: TempDir,
}

impl<'a> Miniupnpd<'a> {
    /// Starts with no mappings. `settings` are more lines for its configuration.
    pub fn start(router: &'a Host, settings: &str) -> Self {
        assert!(
            Path::new(PROGRAM).exists(),
            "this test needs {PROGRAM}: install miniupnpd-nftables"
        );
        let folder = tempfile::tempdir().unwrap();
        let [file, pid] = ["settings", "pid"].map(|name| folder.path().join(name));
        std::fs::write(&file, format!("{SETTINGS}\n{settings}\ndeny 0-65535 0.0.0.0/0 0-65535\n"))
            .unwrap();
        router.run(CHAINS);
        let mut command = router.command(PROGRAM);
        let daemon = Process::spawn(command.arg("-d").arg("-f").arg(file).arg("-P").arg(pid));
        daemon.says("Listening for NAT-PMP/PCP");
        Self { daemon, router, _folder: folder }
    }

    /// The outside ports that it passes on.
    fn ports(&self) -> Vec<u16> {
        let rules = self.router.run("nft list chain inet upnp mapped");
        let port = |rule: &str| rule.split_once("dport ")?.1.split(' ').next()?.parse().ok();
        rules.lines().filter_map(port).collect()
    }

    /// Waits until it passes this many ports on. No lease runs out in that time.
    #[track_caller]
    pub fn holds(&self, count: usize) -> Vec<u16> {
        let ports = eventually(|| Some(self.ports()).filter(|ports| ports.len() == count));
        let Some(ports) = ports else {
            panic!("it holds {:?}, and not {count} ports\n{}", self.ports(), self.daemon.story())
        };
        ports
    }
}
