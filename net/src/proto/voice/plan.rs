//! How speech reaches its listeners within our share of the line: at which bitrate, in how many packets, and
//! through which of them.

use crate::PlayerId;
use crate::proto::budget::OVERHEAD_BYTES;
use crate::proto::limits::{BEST_VOICE_BITRATE, MAX_PASSED_TO};
use crate::proto::members::forwarding::ENVELOPE_BYTES;

const FRAMES_PER_SECOND: usize = 50;
/// The listeners that we send to ourselves. Beyond that, some of those pass it on, to this many each if that will do.
const FAN_OUT: usize = 8;
const GROUP: usize = 6;
/// What is put around the frames of a packet, around each of them, and around a sealed packet; and a listener's name.
const HEADER_BYTES: usize = 10;
const FRAME_HEADER_BYTES: usize = 2;
const SEAL_BYTES: usize = 48;
const NAME_BYTES: usize = 9;
/// From these shares of loss on, each frame is sent twice, and three times. That sounds far better than Opus's own
/// correction of errors.
const REPEAT_AT: [f32; 2] = [0.01, 0.1];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Quality {
    pub bitrate: u32,
    /// The new frames in a packet.
    pub frames: usize,
}

/// The best first. Headers are half of a packet, so fewer packets save as much as a lower bitrate does.
const QUALITIES: [Quality; 8] = {
    const fn of(bitrate: u32, frames: usize) -> Quality {
        Quality { bitrate, frames }
    }
    [
        of(BEST_VOICE_BITRATE, 1),
        of(24_000, 1),
        of(24_000, 2),
        of(16_000, 2),
        of(16_000, 3),
        of(12_000, 3),
        of(10_000, 4),
        of(8000, 5),
    ]
};

#[derive(Clone, Copy)]
pub(super) struct Listener {
    pub id: PlayerId,
    pub role: Role,
    /// Those who keep to the LAN are named only to each other.
    pub is_lan_only: bool,
    /// On the first hop.
    pub loss: f32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// It can pass our speech on, or have it passed on.
    Any,
    /// It can only have it passed on.
    Leaf,
    BehindHelper,
}

#[derive(Debug, PartialEq)]
pub(super) enum Way {
    Direct,
    /// The helper is no listener, or may be none.
    Sealed,
    /// Signed, for the listener to pass on to these.
    PassedOn(Vec<PlayerId>),
}

#[derive(Debug, PartialEq)]
pub(super) struct Route {
    pub to: PlayerId,
    pub way: Way,
    /// How often each frame is sent.
    pub copies: usize,
}

#[derive(Debug, PartialEq)]
pub(super) struct Plan {
    pub quality: Quality,
    pub routes: Vec<Route>,
}

impl Quality {
    /// A signature costs more than a frame does, so a signed packet has at least two.
    pub fn frames_if(self, is_signed: bool) -> usize {
        self.frames.max(1 + usize::from(is_signed))
    }
}

impl Route {
    fn new(listener: &Listener, way: Way) -> Self {
        let copies = 1 + REPEAT_AT.iter().filter(|least| listener.loss >= **least).count();
        Self { to: listener.id, way, copies }
    }

    pub fn is_signed(&self) -> bool {
        self.way != Way::Direct
    }

    /// Bytes a second.
    fn cost(&self, quality: Quality) -> usize {
        let envelope = match &self.way {
            Way::Direct => 0,
            Way::Sealed => ENVELOPE_BYTES + SEAL_BYTES,
            Way::PassedOn(others) => ENVELOPE_BYTES + NAME_BYTES * others.len(),
        };
        let headers = (OVERHEAD_BYTES + HEADER_BYTES + envelope) * FRAMES_PER_SECOND;
        let speech = quality.bitrate as usize / 8 + FRAME_HEADER_BYTES * FRAMES_PER_SECOND;
        headers / quality.frames_if(self.is_signed()) + speech * self.copies
    }
}

impl Plan {
    /// The best that takes no more than so many bytes a second. If there is none, the last listeners are left out.
    pub fn within(allowed: usize, listeners: &[Listener]) -> Self {
        let (on_lan, rest): (Vec<_>, Vec<_>) = listeners.iter().partition(|it| it.is_lan_only);
        let mut routes = Vec::new();
        for fan_out in (1..=FAN_OUT).rev() {
            routes = routes_to(&on_lan, fan_out);
            routes.extend(routes_to(&rest, fan_out));
            if let Some(quality) = QUALITIES.into_iter().find(|it| cost(&routes, *it) <= allowed) {
                return Self { quality, routes };
            }
        }
        let quality = QUALITIES[QUALITIES.len() - 1];
        routes.iter_mut().for_each(|route| route.copies = 1);
        while routes.len() > 1 && cost(&routes, quality) > allowed {
            routes.pop();
        }
        Self { quality, routes }
    }

    /// Bytes a second.
    pub fn cost(&self) -> usize {
        cost(&self.routes, self.quality)
    }
}

fn cost(routes: &[Route], quality: Quality) -> usize {
    routes.iter().map(|route| route.cost(quality)).sum()
}

/// Those who pass it on come first. Each of them takes few enough for a home's line, so a great crowd has more.
fn routes_to(listeners: &[Listener], fan_out: usize) -> Vec<Route> {
    let (mut shared, own): (Vec<&Listener>, Vec<_>) =
        listeners.iter().partition(|it| it.role != Role::BehindHelper);
    let excess = shared.len().saturating_sub(fan_out);
    let wanted = excess.div_ceil(GROUP).min(fan_out).max(shared.len() / (MAX_PASSED_TO + 1));
    let passers = Vec::from_iter(shared.extract_if(.., |it| it.role == Role::Any).take(wanted));
    let passed = excess.min(passers.len() * MAX_PASSED_TO).min(shared.len());
    let leaves = shared.split_off(shared.len() - passed);
    let passing = passers.iter().enumerate().map(|(turn, passer)| {
        let group = leaves.iter().skip(turn).step_by(passers.len());
        Route::new(passer, Way::PassedOn(group.map(|leaf| leaf.id).collect()))
    });
    let rest = shared.into_iter().chain(own).map(|it| {
        Route::new(it, if it.role == Role::BehindHelper { Way::Sealed } else { Way::Direct })
    });
    passing.chain(rest).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listeners(count: u8, role: fn(u8) -> Role) -> Vec<Listener> {
        let id = |number| PlayerId::from_bytes([number; 32]);
        (0..count)
            .map(|it| Listener { id: id(it), role: role(it), is_lan_only: false, loss: 0.0 })
            .collect()
    }

    fn reached(plan: &Plan) -> Vec<PlayerId> {
        let mut all = Vec::new();
        for route in &plan.routes {
            all.push(route.to);
            if let Way::PassedOn(others) = &route.way {
                assert!(others.len() <= MAX_PASSED_TO);
                all.extend(others);
            }
        }
        all.sort();
        all
    }

    #[test]
    fn each_listener_is_reached_once_within_the_allowance() {
        for count in 0..=120 {
            let mut mixed = listeners(count, |it| [Role::Any, Role::Leaf][usize::from(it % 2)]);
            mixed.iter_mut().step_by(3).for_each(|it| it.is_lan_only = true);
            for all in [listeners(count, |_| Role::Any), mixed] {
                let plan = Plan::within(80_000, &all);
                let is_lan_only = |id| all.iter().any(|it| it.id == id && it.is_lan_only);
                for route in &plan.routes {
                    let Way::PassedOn(others) = &route.way else { continue };
                    assert!(others.iter().all(|id| is_lan_only(*id) == is_lan_only(route.to)));
                }
                assert!(reached(&plan).into_iter().eq(all.iter().map(|it| it.id)), "{count}");
                assert!(plan.cost() <= 80_000);
            }
        }
    }

    #[test]
    fn a_thinner_line_lowers_the_bitrate_and_then_asks_for_help() {
        let plan = |allowed| {
            let plan = Plan::within(allowed, &listeners(8, |_| Role::Any));
            (plan.quality.bitrate, plan.routes.len(), reached(&plan).len())
        };
        assert_eq!(
            [80_000, 30_000, 15_000, 8000].map(plan),
            [(32_000, 8, 8), (16_000, 8, 8), (8000, 8, 8), (8000, 3, 8)]
        );
    }
}
