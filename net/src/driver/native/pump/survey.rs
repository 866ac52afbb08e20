//! What the network's loop looks at from time to time: its own addresses, nodes, losses and checks.

use std::time::Duration;

use libp2p_swarm::{FromSwarm, NetworkBehaviour, NewExternalAddrCandidate};
use tokio::time::Instant;

use super::{Pump, SURVEY_EVERY, Status};
use crate::driver::native::internet::Internet;
use crate::driver::native::{interfaces, whereabouts};
use crate::driver::rtc::Listener;
use crate::find::address::{Socket, Way};
use crate::proto::Input;
use crate::{Audience, Check, Reach};

/// How often interfaces are listed, in case the system has not told us of a change.
const INTERFACES_EVERY: Duration = Duration::from_secs(2);

/// How often the protocol is told what the lanes have lost.
const LOSSES_EVERY: Duration = Duration::from_secs(1);

impl Pump {
    pub(super) fn survey(&mut self, now: Instant) {
        self.next_survey = now + SURVEY_EVERY;
        self.listeners.reopen(&mut self.swarm, now);
        if now >= self.next_interfaces {
            self.next_interfaces = now + INTERFACES_EVERY;
            self.survey_interfaces(now);
        }
        if now >= self.next_losses {
            self.next_losses = now + LOSSES_EVERY;
            for (player, losses) in self.swarm.behaviour_mut().links().take_losses() {
                self.shared.input(Input::Losses(player, losses));
            }
        }
        let circuits = self.nodes.circuits();
        let outside = Vec::from_iter(self.internet.iter().flat_map(Internet::outside));
        let reachable = whereabouts::with_outside(&self.sockets, &outside);
        if outside != self.outside {
            self.outside = outside;
            self.offer_for_punches(&reachable);
        }
        let advertised = whereabouts::advertised(&reachable, &circuits);
        let addresses =
            whereabouts::in_a_profile(&advertised, self.internet.as_ref().and_then(Internet::sign));
        if addresses != self.addresses {
            self.addresses = addresses.clone();
            self.shared.input(Input::Reachable(addresses));
        }
        self.nodes.tend(&advertised, &mut self.swarm, now);

        let behaviour = self.swarm.behaviour_mut();
        for player in &mut self.players {
            if behaviour.links().route(player.id).is_none() {
                player.lost(now);
            }
        }

        let interfaces = Check::of_interfaces(&self.sockets, self.listeners.closed());
        let mut checks = vec![interfaces, self.beacons.check(now)];
        checks.extend(self.players.iter().map(|player| Check::of_player(player, now)));
        let (of_internet, by_dht) =
            self.internet.as_mut().map(|it| it.survey(&self.addresses)).unzip();
        checks.extend(of_internet.into_iter().flatten());
        checks.extend(self.nodes.checks(&self.sockets, now));
        let mapped = self.internet.as_ref().and_then(Internet::mapped);
        let in_invite = whereabouts::with_outside(&self.sockets, mapped.as_slice());
        let by_node = self.nodes.audience(now);
        let widest = if self.is_lan_only { Audience::ThisNetwork } else { Audience::Anyone };
        let invite = whereabouts::audience(&self.sockets, mapped).max(by_node).min(widest);
        // A code names no node and no address.
        let code = match invite {
            Audience::ThisMachine => invite,
            _ => by_dht.unwrap_or(Audience::ThroughOthers),
        };
        let listening = self.sockets.iter().copied().map(Way::direct).chain(circuits).collect();
        let inviting = whereabouts::in_an_invite(&in_invite);
        let takes_browsers = inviting.iter().any(|&way| Listener::socket_of(way).is_some());
        self.status.send_replace(Status {
            listening,
            advertised,
            certificate: takes_browsers.then(|| self.browsers.fingerprint()),
            inviting,
            nodes: self.nodes.listeners(),
            reach: Reach { checks, invite, code },
        });
    }

    fn survey_interfaces(&mut self, now: Instant) {
        let interfaces = interfaces::list();
        self.networks.follow(&interfaces);
        let sockets = self.listeners.sockets(&interfaces);
        self.beacons.follow(&interfaces, &sockets, now);
        if sockets == self.sockets {
            return;
        }
        if self.sockets.iter().any(|old| !sockets.contains(old)) {
            self.nodes.doubt_connections(now);
        }
        self.internet.iter_mut().for_each(|internet| internet.follow(&sockets));
        self.offer_for_punches(&sockets);
        self.sockets = sockets;
    }

    fn offer_for_punches(&mut self, sockets: &[Socket]) {
        for way in whereabouts::for_a_punch(sockets) {
            let candidate = NewExternalAddrCandidate { addr: &way.multiaddr() };
            let dcutr = &mut self.swarm.behaviour_mut().split.players.dcutr;
            dcutr.on_swarm_event(FromSwarm::NewExternalAddrCandidate(candidate));
        }
    }
}
