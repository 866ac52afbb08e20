//! Each system guards the network in its own way, and has its own place to lift that.

use crate::tr;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum System {
    /// Its firewall has rules for programs, and lets a program hear itself whatever they say.
    Windows,
    /// A program without the Local Network permission is told that there is no route.
    MacOs,
    Other,
}

impl System {
    pub const OURS: Self = match (cfg!(windows), cfg!(target_os = "macos")) {
        (true, _) => Self::Windows,
        (_, true) => Self::MacOs,
        _ => Self::Other,
    };

    /// `traffic` is named where the firewall has no rules for programs.
    pub fn way_through(self, traffic: &str) -> String {
        match self {
            Self::Windows => {
                tr!("allow this program on private and public networks under \"Allow an \
                app through Windows Firewall\"")
                .into()
            }
            Self::MacOs => {
                tr!("allow this program in System Settings, under Privacy & Security > \
                Local Network and under Network > Firewall")
                .into()
            }
            Self::Other => tr!("allow {traffic} in the firewall", traffic),
        }
    }
}
