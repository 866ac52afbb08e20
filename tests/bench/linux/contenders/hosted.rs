//! renet over netcode, with the first player as the host. At each tick a client sends its frame on
//! the unreliable channel, and the host sends each client its own frame and all that have come.

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::time::{Duration, Instant, UNIX_EPOCH};

use renet::DefaultChannel::Unreliable;
use renet::{ConnectionConfig, RenetClient, RenetServer};
use renet_netcode::{
    ClientAuthentication, NetcodeClientTransport, NetcodeServerTransport, ServerAuthentication,
    ServerConfig,
};

use super::baseline::Wire;
use crate::Fallible;

const PORT: u16 = 20_000;
const PROTOCOL: u64 = 1;

pub fn wire(index: usize, ips: &[Ipv4Addr]) -> Fallible<Wire> {
    let address = SocketAddr::from((ips[0], PORT));
    match index {
        0 => host(address, ips.len()),
        _ => client(address, UdpSocket::bind((ips[index], 0))?, index as u64),
    }
}

/// Gives the time since it was last called, which is how renet is told the time.
fn stopwatch() -> impl FnMut() -> Duration {
    let mut last = Instant::now();
    move || {
        let then = std::mem::replace(&mut last, Instant::now());
        last - then
    }
}

fn host(address: SocketAddr, max_clients: usize) -> Fallible<Wire> {
    let config = ServerConfig {
        current_time: UNIX_EPOCH.elapsed()?,
        max_clients,
        protocol_id: PROTOCOL,
        public_addresses: vec![address],
        // Clients make their own tokens. Packets are encrypted all the same.
        authentication: ServerAuthentication::Unsecure,
    };
    let mut transport = NetcodeServerTransport::new(config, UdpSocket::bind(address)?)?;
    let (mut server, mut lap) = (RenetServer::new(ConnectionConfig::default()), stopwatch());
    Ok(Box::new(move |buffer, deliver| {
        let passed = lap();
        server.update(passed);
        transport.update(passed, &mut server)?;
        for client in server.clients_id() {
            while let Some(bytes) = server.receive_message(client, Unreliable) {
                deliver(&bytes)?;
                server.broadcast_message_except(client, Unreliable, bytes);
            }
        }
        if let Some(bytes) = buffer {
            server.broadcast_message(Unreliable, bytes);
        }
        transport.send_packets(&mut server);
        Ok(())
    }))
}

/// It doesn't reconnect: if the host drops it, the trial fails.
fn client(server_addr: SocketAddr, socket: UdpSocket, client_id: u64) -> Fallible<Wire> {
    let token = ClientAuthentication::Unsecure {
        server_addr,
        client_id,
        user_data: None,
        protocol_id: PROTOCOL,
    };
    let mut transport = NetcodeClientTransport::new(UNIX_EPOCH.elapsed()?, token, socket)?;
    let (mut client, mut lap) = (RenetClient::new(ConnectionConfig::default()), stopwatch());
    Ok(Box::new(move |buffer, deliver| {
        let passed = lap();
        client.update(passed);
        transport.update(passed, &mut client)?;
        if !client.is_connected() {
            return Ok(());
        }
        while let Some(bytes) = client.receive_message(Unreliable) {
            deliver(&bytes)?;
        }
        if let Some(bytes) = buffer {
            client.send_message(Unreliable, bytes);
        }
        Ok(transport.send_packets(&mut client)?)
    }))
}
