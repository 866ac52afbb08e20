//! Asks where the router's UPnP service is. Any machine on the LAN may answer, and only the
//! router is listened to.

use std::io;
use std::net::{Ipv4Addr, SocketAddrV4};
use std::time::Duration;

use socket2::SockRef;
use tokio::net::UdpSocket;

const GROUP: SocketAddrV4 = SocketAddrV4::new(Ipv4Addr::new(239, 255, 255, 250), 1900);

/// Routers of the second version answer to the first too.
const TARGET: &str = "urn:schemas-upnp-org:device:InternetGatewayDevice:1";

/// A router may put its answer off for a second, which is the least that a search can allow.
const ANSWER_WITHIN: Duration = Duration::from_millis(1200);

/// Wi-Fi loses multicast more often than other packets.
const SEARCHES: usize = 2;

/// A search or an answer fits in one Ethernet frame.
pub(super) const MAX_PACKET_BYTES: usize = 1500;

/// The router's answer, as it came.
pub(super) async fn search(inside: Ipv4Addr, router: Ipv4Addr) -> io::Result<Vec<u8>> {
    let socket = UdpSocket::bind((inside, 0)).await?;
    SockRef::from(&socket).set_multicast_if_v4(&inside)?;
    let search = format!(
        "M-SEARCH * HTTP/1.1\r\nHOST: {GROUP}\r\nMAN: \"ssdp:discover\"\r\nMX: 1\r\nST: {TARGET}\r\n\r\n"
    );
    for _ in 0..SEARCHES {
        // Some routers hear only the group, and some networks carry no multicast.
        let to_group = socket.send_to(search.as_bytes(), GROUP).await;
        to_group.or(socket.send_to(search.as_bytes(), (router, GROUP.port())).await)?;
        if let Ok(answer) = tokio::time::timeout(ANSWER_WITHIN, answer_of(router, &socket)).await {
            return Ok(answer);
        }
    }
    Err(io::ErrorKind::TimedOut.into())
}

async fn answer_of(router: Ipv4Addr, socket: &UdpSocket) -> Vec<u8> {
    let mut buffer = [0; MAX_PACKET_BYTES];
    loop {
        // An error is about one packet: Windows reports a closed port or a long answer in this way.
        let Ok((length, from)) = socket.recv_from(&mut buffer).await else { continue };
        let answer = &buffer[..length];
        // A router's media server may answer a search that was not for it.
        if from.ip() == router && String::from_utf8_lossy(answer).contains("InternetGatewayDevice")
        {
            return answer.to_vec();
        }
    }
}
