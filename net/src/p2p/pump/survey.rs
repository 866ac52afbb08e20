//! What the network's loop looks at from time to time: its own addresses, nodes, losses and checks.

use std::time::Duration;

use libp2p::swarm::{FromSwarm, NetworkBehaviour, NewExternalAddrCandidate};
use tokio::time::Instant;

use super::{Pump, SURVEY_EVERY, Status};
use crate::address::Way;
use crate::p2p::{interfaces, whereabouts};
use crate::proto::Input;
use crate::{Check, Reach};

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
        let advertised = whereabouts::advertised(&self.sockets, &circuits);
        if advertised != self.status.borrow().advertised {
            self.shared
                .input(Input::Reachable(advertised.iter().map(|way| way.encode()).collect()));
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
        checks.extend(self.nodes.checks(&self.sockets, now));
        let listening = self.sockets.iter().copied().map(Way::direct).chain(circuits).collect();
        let inviting = whereabouts::in_an_invite(&self.sockets);
        self.status.send_replace(Status {
            listening,
            advertised,
            inviting,
            reach: Reach { checks },
        });
    }

    fn survey_interfaces(&mut self, now: Instant) {
        let interfaces = interfaces::list();
        self.zones.follow(&interfaces);
        let sockets = self.listeners.sockets(&interfaces);
        self.beacons.follow(&interfaces, &sockets, now);
        if sockets == self.sockets {
            return;
        }
        if self.sockets.iter().any(|old| !sockets.contains(old)) {
            self.nodes.doubt_connections(now);
        }
        for way in whereabouts::for_a_punch(&sockets) {
            let candidate = NewExternalAddrCandidate { addr: &way.multiaddr() };
            let dcutr = &mut self.swarm.behaviour_mut().split.players.dcutr;
            dcutr.on_swarm_event(FromSwarm::NewExternalAddrCandidate(candidate));
        }
        self.sockets = sockets;
    }
}
