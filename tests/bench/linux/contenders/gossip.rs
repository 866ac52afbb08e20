//! Stock gossipsub on QUIC: default configuration, signed, on eight topics.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use futures::StreamExt;
use libp2p::gossipsub::{self, IdentTopic, MessageAuthenticity};
use libp2p::swarm::SwarmEvent;
use libp2p::{Multiaddr, SwarmBuilder};

use super::baseline::Wire;
use crate::Fallible;

/// A swarm on a thread of its own, as hobnob has, linked to every other, as hobnob is.
pub fn wire(listen: Multiaddr, addresses: &mut Vec<String>) -> Fallible<Wire> {
    let (send, mut outgoing) = futures::channel::mpsc::unbounded::<Vec<u8>>();
    let (deliver, incoming) = mpsc::channel();
    let (report, listening) = mpsc::channel();
    let earlier = addresses.clone();
    let run = async move {
        let mut swarm = SwarmBuilder::with_new_identity()
            .with_tokio()
            .with_quic()
            .with_behaviour(|key| {
                let signed = MessageAuthenticity::Signed(key.clone());
                Ok::<gossipsub::Behaviour, _>(gossipsub::Behaviour::new(
                    signed,
                    gossipsub::Config::default(),
                )?)
            })?
            .with_swarm_config(|config| {
                config.with_idle_connection_timeout(Duration::from_secs(600))
            })
            .build();
        let topics: Vec<_> = (0..8).map(|channel| IdentTopic::new(channel.to_string())).collect();
        for topic in &topics {
            swarm.behaviour_mut().subscribe(topic)?;
        }
        swarm.listen_on(listen)?;
        for address in earlier {
            swarm.dial(address.parse::<Multiaddr>()?)?;
        }
        let mut turn = 0;
        loop {
            tokio::select! {
                bytes = outgoing.next() => {
                    let Some(bytes) = bytes else { return Fallible::Ok(()) };
                    turn += 1;
                    // What is not sent counts against it as frames not shown.
                    drop(swarm.behaviour_mut().publish(topics[turn % topics.len()].clone(), bytes));
                }
                event = swarm.select_next_some() => match event {
                    SwarmEvent::NewListenAddr { address, .. } => report.send(address.to_string())?,
                    SwarmEvent::Behaviour(gossipsub::Event::Message { message, .. }) => deliver.send(message.data)?,
                    _ => {}
                },
            }
        }
    };
    thread::spawn(move || {
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(run)
    });
    addresses.push(listening.recv()?);
    Ok(Box::new(move |buffer, deliver| {
        if let Some(bytes) = buffer {
            send.unbounded_send(bytes)?;
        }
        incoming.try_iter().try_for_each(|bytes| deliver(&bytes))
    }))
}
