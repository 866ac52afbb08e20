//! Hosts, switches and home routers. Each is a namespace, so no packet reaches a real network.

use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};

use crate::process::{BINARY, Process, comes_true};

/// Waits for its input to close, which happens however the test ends, and then clears the lab away.
const JANITOR: &str = r#"read _
for name in $(ls /run/netns | grep "^$0-"); do
    ip netns pids "$name" | xargs -r kill -KILL
    ip netns delete "$name"
done"#;

pub struct Lab {
    prefix: String,
    made: AtomicU32,
    janitor: Child,
}

pub struct Switch(Host);

pub struct Host {
    namespace: String,
    pub ip: String,
}

/// How a home router picks outside ports.
#[derive(Debug, Clone, Copy)]
pub enum Nat {
    Ordinary,
    /// Defeats hole punching.
    Random,
}

pub struct Home {
    pub router: Host,
    pub lan: Switch,
    pub computer: Host,
}

impl Lab {
    pub fn new() -> Self {
        static LABS: AtomicU32 = AtomicU32::new(0);
        let prefix =
            format!("hobnob-{}-{}", std::process::id(), LABS.fetch_add(1, Ordering::Relaxed));
        let mut janitor = Command::new("sh");
        // A group of its own, so that Ctrl-C doesn't end it along with the test.
        janitor.args(["-c", JANITOR, &prefix]).stdin(Stdio::piped()).process_group(0);
        Self { prefix, made: AtomicU32::new(0), janitor: janitor.spawn().unwrap() }
    }

    /// A host with loopback alone.
    pub fn island(&self) -> Host {
        let namespace = format!("{}-{}", self.prefix, self.made.fetch_add(1, Ordering::Relaxed));
        succeed(Command::new("ip").args(["netns", "add", &namespace]));
        let host = Host { namespace, ip: "127.0.0.1".into() };
        host.run("ip link set lo up");
        host
    }

    pub fn switch(&self) -> Switch {
        let host = self.island();
        host.run("ip link add bridge0 up type bridge mcast_snooping 0");
        Switch(host)
    }

    pub fn host(&self, switch: &Switch, ip: &str) -> Host {
        let host = Host { ip: ip.into(), ..self.island() };
        self.plug(&host, "eth0", switch, ip);
        host
    }

    /// Hosts on one switch.
    pub fn lan<const N: usize>(&self) -> [Host; N] {
        let switch = self.switch();
        std::array::from_fn(|at| self.host(&switch, &format!("10.0.0.{}", at + 1)))
    }

    /// Home `number`, whose router is `203.0.113.number` on the internet.
    pub fn home(&self, internet: &Switch, number: u8, nat: Nat) -> Home {
        self.home_behind(self.host(internet, &format!("203.0.113.{number}")), number, nat)
    }

    /// Makes a host the router of home `number`.
    pub fn home_behind(&self, router: Host, number: u8, nat: Nat) -> Home {
        let lan = self.switch();
        self.plug(&router, "inside", &lan, &format!("192.168.{number}.1"));
        router.run("echo 1 > /proc/sys/net/ipv4/ip_forward");
        let ports = match nat {
            Nat::Ordinary => "",
            Nat::Random => "fully-random",
        };
        router.run(&format!(
            "nft 'table ip home {{
                chain out {{ type nat hook postrouting priority 100; oifname eth0 masquerade {ports}; }}
                chain in {{ type filter hook input priority 0; iifname eth0 ct state new drop; }}
            }}'"
        ));
        let computer = self.computer(&lan, number, 2);
        Home { router, lan, computer }
    }

    /// Computer `place` in home `number`.
    pub fn computer(&self, lan: &Switch, number: u8, place: u8) -> Host {
        let computer = self.host(lan, &format!("192.168.{number}.{place}"));
        computer.run(&format!("ip route add default via 192.168.{number}.1"));
        computer
    }

    /// Gives the host an interface on the switch.
    pub fn plug(&self, host: &Host, device: &str, Switch(switch): &Switch, ip: &str) {
        let port = format!("port{}", self.made.fetch_add(1, Ordering::Relaxed));
        let other_end = format!("{device} netns {}", host.namespace);
        switch
            .run(&format!("ip link add {port} up master bridge0 type veth peer name {other_end}"));
        let address = with_subnet(ip);
        host.run(&format!("ip address add {address} dev {device} && ip link set {device} up"));
        // The kernel takes up to a second to call a new link up, and drops its packets until then.
        let is_up =
            |host: &Host, device| host.run(&format!("ip link show {device}")).contains("state UP");
        assert!(comes_true(|| is_up(host, device) && is_up(switch, &port)));
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        // Waiting closes its input.
        let _nothing_more_to_do = self.janitor.wait();
    }
}

impl Switch {
    pub fn host(&self) -> &Host {
        &self.0
    }
}

impl Host {
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new("ip");
        command.args(["netns", "exec", &self.namespace]).arg(program);
        command
    }

    /// Runs a shell script here, and returns what it prints.
    #[track_caller]
    pub fn run(&self, script: &str) -> String {
        succeed(self.command("sh").args(["-ec", script]))
    }

    /// Sends a signal, such as `STOP`, to every process here.
    pub fn signal_all(&self, name: &str) {
        let script = format!("kill -{name} $(ip netns pids {}) || true", self.namespace);
        succeed(Command::new("sh").args(["-c", &script]));
    }

    pub fn add_addresses(&self, device: &str, ips: &[impl AsRef<str>]) {
        let add = |ip: &str| format!("ip address add {} dev {device}\n", with_subnet(ip));
        self.run(&ips.iter().map(|ip| add(ip.as_ref())).collect::<String>());
    }

    /// Interfaces that are up and lead to nobody, one for each address.
    pub fn add_networks(&self, ips: &[impl AsRef<str>]) {
        let add = |ip: &str| {
            let name = ip.replace(':', "_");
            format!(
                "ip link add a{name} up type veth peer name b{name}; ip link set b{name} up
                ip address add {} dev a{name}\n",
                with_subnet(ip)
            )
        };
        self.run(&ips.iter().map(|ip| add(ip.as_ref())).collect::<String>());
        let is_up = || !self.run("ip link show type veth").contains("NO-CARRIER");
        assert!(comes_true(is_up));
    }

    /// Networks such as containers get, with the same addresses on every host.
    pub fn add_bridges(&self, count: u8) {
        self.add_networks(&Vec::from_iter((0..count).map(|number| format!("172.17.{number}.1"))));
    }

    pub fn hobnob(&self, args: &[&str]) -> Process {
        Process::spawn(self.command(BINARY).args(args))
    }

    /// Returns once it is listening.
    pub fn bot(&self, args: &[&str]) -> Process {
        let bot = self.hobnob(&[&["bot", "--trace", "--walk", "dance"], args].concat());
        bot.ready();
        bot
    }

    /// `doctor`, once it has ended with this status.
    #[track_caller]
    pub fn doctor(&self, args: &[&str], code: i32) -> Process {
        let mut doctor = self.hobnob(&[&["doctor"], args].concat());
        doctor.ends_with(code);
        doctor
    }

    /// Adds an nftables rule for packets at this hook: `input` or `forward`.
    pub fn filter(&self, hook: &str, rule: &str) {
        self.run(&format!("nft 'table inet lab {{ chain {hook} {{ type filter hook {hook} priority 0; {rule}; }}; }}'"));
    }

    pub fn clear_filters(&self) {
        self.run("nft delete table inet lab");
    }

    /// The bytes that the one `counter` rule has matched.
    pub fn counted_bytes(&self) -> u64 {
        let rules = self.run("nft list table inet lab");
        let mut from_bytes = rules.split_whitespace().skip_while(|&word| word != "bytes");
        from_bytes.nth(1).unwrap().parse().unwrap()
    }

    /// Neither hears the other.
    pub fn cut_from(&self, other: &Self) {
        self.filter("input", &format!("ip saddr {} drop", other.ip));
        other.filter("input", &format!("ip saddr {} drop", self.ip));
    }
}

fn with_subnet(ip: &str) -> String {
    format!("{ip}/{}", if ip.contains(':') { "64 nodad" } else { "24" })
}

#[track_caller]
fn succeed(command: &mut Command) -> String {
    let output = command.output().expect("the lab needs iproute2");
    let error = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success(),
        "{command:?}: {error}\nthe lab needs root, iproute2 and nftables"
    );
    String::from_utf8_lossy(&output.stdout).into_owned()
}
