//! How the mapping stands, in a player's words. It never fails, since most homes meet without one.

use std::net::Ipv4Addr;

use super::keeper::Standing;
use super::lease::Failure;
use crate::find::address::is_public;
use crate::text::translate;
use crate::{Check, Verdict, msg, tr};

const SWITCH_ON: &str =
    msg!("if friends can't join, switch on UPnP or NAT-PMP in the router's settings");
const ASK_A_FRIEND: &str =
    msg!("if friends can't join, ask one whose router opens a port to join too");

pub(super) fn of_mapping(standing: Standing, seen_as: Option<Ipv4Addr>) -> Check {
    let check = |verdict, finding: &str| Check::new(msg!("Port mapping"), verdict, finding);
    let off = |finding: &str| check(Verdict::Off, finding);
    let (outside, by) = match standing {
        Standing::Mapped { outside, by } => (outside, by),
        Standing::Asking => return check(Verdict::Trying, tr!("asking the router to open a port")),
        Standing::Idle | Standing::Unmapped(Failure::NoRouter) => {
            return off(tr!("there is no home router to ask"));
        }
        Standing::Unmapped(Failure::Silent) => {
            return off(tr!("the router does not answer when asked to open a port"))
                .advise(translate(SWITCH_ON));
        }
        Standing::Unmapped(Failure::Refused) => {
            return off(tr!("the router refuses to open a port")).advise(translate(SWITCH_ON));
        }
        Standing::Unmapped(Failure::Garbled) => {
            return off(tr!("the router's answer makes no sense")).advise(tr!(
                "if friends can't join, check that the router is online, or restart it"
            ));
        }
    };
    let ip = *outside.ip();
    if !is_public(ip.into()) {
        return off(tr!("the router opened a port, but is itself behind another router"))
            .advise(translate(ASK_A_FRIEND));
    }
    match seen_as {
        Some(seen) if seen != ip => off(&tr!(
            "the router opened a port on {ip}, but others see us at {seen}, so the router is wrong \
            or another stands in the way",
            ip,
            seen
        ))
        .advise(translate(ASK_A_FRIEND)),
        _ => {
            check(Verdict::Works, &tr!("the router opened {outside} for us, by {by}", outside, by))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::lease::Protocol;
    use super::*;

    fn verdict(outside: &str, seen_as: Option<[u8; 4]>) -> Verdict {
        let mapped = Standing::Mapped { outside: outside.parse().unwrap(), by: Protocol::Upnp };
        of_mapping(mapped, seen_as.map(Ipv4Addr::from)).verdict
    }

    #[test]
    fn a_mapping_works_only_on_the_public_address_that_others_see() {
        assert_eq!(verdict("203.0.113.1:4001", None), Verdict::Works);
        assert_eq!(verdict("203.0.113.1:4001", Some([203, 0, 113, 1])), Verdict::Works);
        assert_eq!(verdict("203.0.113.1:4001", Some([203, 0, 113, 2])), Verdict::Off);
        assert_eq!(verdict("100.64.0.9:4001", None), Verdict::Off);
        assert_eq!(verdict("192.168.0.9:4001", Some([203, 0, 113, 1])), Verdict::Off);
    }
}
