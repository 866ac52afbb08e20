//! An internet with a real Nostr relay and two STUN servers, and no DHT. Each home is on a long line.

use std::cell::RefCell;
use std::path::Path;

use serde_json::Value;
use tempfile::TempDir;

use crate::network::{Home, Host, Lab, Nat, Switch};
use crate::process::{Process, comes_true};
use crate::world::{NO_DHT, PYTHON, SUBNET, script_with};

/// A round trip from a home to the servers takes twice this, and to another home four times.
const EACH_WAY_MS: &str = "30";

/// `.ci/lab-tools` installs what is here.
pub const TOOLS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/lab-tools");

pub struct Servers {
    pub relay_url: String,
    pub stun: [String; 2],
    /// Runs the servers. It is also everyone's default route, where stray packets end.
    pub backbone: Host,
    /// Reports what the relay passes on.
    watcher: Process,
    running: RefCell<Vec<Process>>,
    internet: Switch,
    pub lab: Lab,
    _folder: TempDir,
}

impl Servers {
    pub fn new() -> Self {
        let relay = format!("{TOOLS}/python/bin/nostr-relay");
        assert!(
            Path::new(&relay).exists(),
            "this test needs a relay and coturn: run .ci/lab-tools"
        );
        let (lab, folder) = (Lab::new(), tempfile::tempdir().unwrap());
        let internet = lab.switch();
        let backbone = lab.host(&internet, &format!("{SUBNET}.254"));
        let ips = [backbone.ip.clone(), format!("{SUBNET}.253")];
        backbone.add_addresses("eth0", &ips[1..]);

        let settings = format!(
            "storage:\n  sqlalchemy.url: sqlite+aiosqlite:///events.db\n  validators: [nostr_relay.validators.is_signed]\n\
             gunicorn:\n  bind: {}:7777\n  workers: 1\n",
            backbone.ip
        );
        std::fs::write(folder.path().join("relay.yaml"), settings).unwrap();
        let start = |script: String| {
            Process::spawn(backbone.command("sh").args(["-c", &script]).current_dir(&folder))
        };
        let stun = format!(
            "-n --stun-only --no-cli --no-tls --no-dtls -l stdout --pidfile pid -L {} -L {}",
            ips[0], ips[1]
        );
        let running = vec![
            start(format!("exec {relay} -c relay.yaml serve")),
            start(format!("exec turnserver {stun}")),
        ];
        let is_up = comes_true(|| {
            [":7777", "253:3478"].iter().all(|it| backbone.run("ss -Hlntu").contains(it))
        });
        assert!(is_up, "{}{}", running[0].story(), running[1].story());

        let relay_url = format!("ws://{}:7777", backbone.ip);
        let watcher = nostr(&backbone, &["watch", &relay_url]);
        let stun = ips.map(|ip| format!("{ip}:3478"));
        Self {
            relay_url,
            stun,
            backbone,
            watcher,
            running: running.into(),
            internet,
            lab,
            _folder: folder,
        }
    }

    /// A machine with a public address and no firewall.
    pub fn server(&self, number: u8) -> Host {
        self.host_on(&self.internet, number)
    }

    pub fn home(&self, number: u8, nat: Nat) -> Home {
        let street = self.lab.switch();
        let line = script_with(
            PYTHON,
            street.host(),
            "line.py",
            &[self.internet.host().namespace(), EACH_WAY_MS],
        );
        self.running.borrow_mut().push(line);
        self.lab.home_behind(self.host_on(&street, number), number, nat)
    }

    fn host_on(&self, switch: &Switch, number: u8) -> Host {
        let host = self.lab.host(switch, &format!("{SUBNET}.{number}"));
        host.run(&format!("ip route add default via {}", self.backbone.ip));
        host
    }

    /// As a link has them.
    pub fn options(&self) -> String {
        format!("&nostr={}&stun={}&stun={}", self.relay_url, self.stun[0], self.stun[1])
    }

    /// The link in its `ready` leads to this page.
    pub fn host(&self, at: &Host, page: &str) -> Process {
        let host = self.bot(at, &["--host", "--page", page, "--nostr", &self.relay_url]);
        assert!(comes_true(|| self.subscriber_count() > 0), "{}", host.story());
        host
    }

    pub fn bot(&self, at: &Host, args: &[&str]) -> Process {
        at.bot(&[args, &[NO_DHT, "--stun", &self.stun[0], "--stun", &self.stun[1]]].concat())
    }

    /// The link alone names the servers.
    pub fn guest(&self, at: &Host, link: &str) -> Process {
        at.bot(&["--invite", link, NO_DHT])
    }

    /// All that the relay has passed on so far.
    pub fn events(&self) -> Vec<Value> {
        self.watcher.events("passed")
    }

    pub fn subscriber_count(&self) -> usize {
        let others =
            format!("ss -Htn state established sport = :7777 and not dst {}", self.backbone.ip);
        self.backbone.run(&others).lines().count()
    }
}

#[track_caller]
pub fn nostr(host: &Host, args: &[&str]) -> Process {
    script_with(&format!("{TOOLS}/python/bin/python"), host, "nostr.py", args)
}
