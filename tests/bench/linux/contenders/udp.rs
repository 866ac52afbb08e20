//! A datagram to each peer, with no encryption, repair or acknowledgement. This is the floor.

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};

use super::baseline::Wire;
use crate::Fallible;

const FIRST_PORT: u16 = 20_000;

pub fn wire(index: usize, ips: &[Ipv4Addr]) -> Fallible<Wire> {
    let mut others: Vec<_> = ips.iter().copied().zip(FIRST_PORT..).map(SocketAddr::from).collect();
    let socket = UdpSocket::bind(others.remove(index))?;
    socket.set_nonblocking(true)?;
    Ok(Box::new(move |buffer, deliver| {
        if let Some(bytes) = buffer {
            for other in &others {
                // What is not sent counts against it as frames not shown.
                drop(socket.send_to(&bytes, other));
            }
        }
        let mut packet = [0; 256];
        while let Ok(length) = socket.recv(&mut packet) {
            deliver(&packet[..length])?;
        }
        Ok(())
    }))
}
