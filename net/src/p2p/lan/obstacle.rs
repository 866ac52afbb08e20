//! What keeps multicast from working, in the words of the system that the player has. Each has its
//! own guard, and its own place to lift it.

use std::io::ErrorKind;
use std::net::IpAddr;

use crate::{Check, Verdict};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum System {
    /// Its firewall has rules for programs, and lets a program hear itself whatever they say.
    Windows,
    /// A program without the Local Network permission is told that there is no route.
    MacOs,
    Other,
}

/// What we have found on the main network, where our address is the one given.
#[derive(Debug)]
pub(super) enum Finding<'a> {
    Off,
    CantListen(&'a std::io::Error),
    NoNetwork,
    /// The system would not take our last packet.
    CantSend(IpAddr, ErrorKind),
    Silence(IpAddr),
    Listening,
    HeardOurselves(IpAddr),
    HeardOthers(IpAddr),
}

impl System {
    pub const OURS: Self = match (cfg!(windows), cfg!(target_os = "macos")) {
        (true, _) => Self::Windows,
        (_, true) => Self::MacOs,
        _ => Self::Other,
    };

    pub fn explain(self, finding: Finding<'_>) -> Check {
        let check = |verdict, finding: &str| Check::new("Multicast on the LAN", verdict, finding);
        let fails = |finding: String| check(Verdict::Fails, &finding);
        let works = |ip| check(Verdict::Works, &format!("this machine sends and hears it on {ip}"));
        let open_up = format!("{}, or join by an invite", self.way_through_the_firewall());
        match (finding, self) {
            (Finding::Off, _) => check(Verdict::Off, "turned off"),
            (Finding::NoNetwork, _) => check(Verdict::Off, "not on a network"),
            (Finding::Listening, _) => check(Verdict::Trying, "listening"),
            (Finding::CantListen(error), _) => {
                fails(format!("can't listen for it: {error}")).advise(&open_up)
            }
            // An invite is no way round this one, which covers all traffic on the LAN.
            (Finding::CantSend(ip, ErrorKind::HostUnreachable), Self::MacOs) => {
                fails(format!("macOS keeps this program off the local network, on {ip}")).advise(
                    "switch it on in System Settings > Privacy & Security > Local Network, or the \
                    terminal that you started it from, and start it again",
                )
            }
            (Finding::CantSend(ip, _) | Finding::Silence(ip), _) => {
                fails(format!("it is blocked here, on {ip}")).advise(&open_up)
            }
            (Finding::HeardOurselves(ip), Self::Windows) => works(ip).advise(&format!(
                "no other computer has been heard, so if a friend on this network doesn't appear, \
                {}, or send an invite",
                self.way_through_the_firewall()
            )),
            (Finding::HeardOurselves(ip) | Finding::HeardOthers(ip), _) => works(ip).advise(
                "if a friend on this network doesn't appear, the router may block it: send an invite",
            ),
        }
    }

    fn way_through_the_firewall(self) -> &'static str {
        match self {
            Self::Windows => {
                "allow this program on private and public networks under \"Allow an app through \
                Windows Firewall\""
            }
            Self::MacOs => {
                "allow this program in System Settings, under Privacy & Security > Local Network \
                and under Network > Firewall"
            }
            Self::Other => "allow UDP port 5353 in the firewall",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const IP: IpAddr = IpAddr::V4(std::net::Ipv4Addr::new(192, 0, 2, 1));

    #[test]
    fn no_route_means_the_local_network_permission_on_a_mac_alone() {
        let line = |system: System| {
            system.explain(Finding::CantSend(IP, ErrorKind::HostUnreachable)).to_string()
        };
        assert!(line(System::MacOs).contains("macOS keeps this program off the local network"));
        assert!(!line(System::MacOs).contains("invite"));
        assert!(line(System::Other).contains("UDP port 5353"));
    }

    #[test]
    fn on_windows_the_firewall_is_suspected_until_another_computer_is_heard() {
        let names_it = |it| System::Windows.explain(it).to_string().contains("Windows Firewall");
        assert!(names_it(Finding::Silence(IP)));
        assert!(names_it(Finding::CantSend(IP, ErrorKind::PermissionDenied)));
        assert!(names_it(Finding::HeardOurselves(IP)));
        assert!(!names_it(Finding::HeardOthers(IP)));
    }
}
