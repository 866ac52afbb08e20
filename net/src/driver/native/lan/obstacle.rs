//! What keeps multicast from working, in the words of the system that the player has.

use std::io::ErrorKind;
use std::net::IpAddr;

use crate::driver::native::firewall::System;
use crate::{Check, Verdict, msg, tr};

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

impl Finding<'_> {
    pub fn explain(self, system: System) -> Check {
        let check =
            |verdict, finding: &str| Check::new(msg!("Multicast on the LAN"), verdict, finding);
        let fails = |finding: String| check(Verdict::Fails, &finding);
        let works = |ip| check(Verdict::Works, &tr!("this machine sends and hears it on {ip}", ip));
        let way_through = system.way_through(tr!("UDP port 5353"));
        let open_up = tr!("{way_through}, or join by an invite", way_through);
        match (self, system) {
            (Self::Off, _) => check(Verdict::Off, tr!("turned off")),
            (Self::NoNetwork, _) => check(Verdict::Off, tr!("not on a network")),
            (Self::Listening, _) => check(Verdict::Trying, tr!("listening")),
            (Self::CantListen(error), _) => {
                fails(tr!("can't listen for it: {error}", error)).advise(&open_up)
            }
            // An invite is no way round this one, which covers all traffic on the LAN.
            (Self::CantSend(ip, ErrorKind::HostUnreachable), System::MacOs) => {
                fails(tr!("macOS keeps this program off the local network, on {ip}", ip)).advise(
                    tr!("switch it on in System Settings > Privacy & Security > Local Network, or the \
                    terminal that you started it from, and start it again"),
                )
            }
            (Self::CantSend(ip, _) | Self::Silence(ip), _) => {
                fails(tr!("it is blocked here, on {ip}", ip)).advise(&open_up)
            }
            (Self::HeardOurselves(ip), System::Windows) => works(ip).advise(&tr!("no other computer has been heard, so if a friend on this network doesn't appear, \
                {way_through}, or send an invite", way_through)),
            (Self::HeardOurselves(ip) | Self::HeardOthers(ip), _) => works(ip).advise(
                tr!("if a friend on this network doesn't appear, the router may block it: send an invite"),
            ),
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
            Finding::CantSend(IP, ErrorKind::HostUnreachable).explain(system).to_string()
        };
        assert!(line(System::MacOs).contains("macOS keeps this program off the local network"));
        assert!(!line(System::MacOs).contains("invite"));
        assert!(line(System::Other).contains("UDP port 5353"));
    }

    #[test]
    fn on_windows_the_firewall_is_suspected_until_another_computer_is_heard() {
        let names_it =
            |it: Finding<'_>| it.explain(System::Windows).to_string().contains("Windows Firewall");
        assert!(names_it(Finding::Silence(IP)));
        assert!(names_it(Finding::CantSend(IP, ErrorKind::PermissionDenied)));
        assert!(names_it(Finding::HeardOurselves(IP)));
        assert!(!names_it(Finding::HeardOthers(IP)));
    }
}
