//! The little of STUN that comes before a connection, or needs none.

use std::net::{IpAddr, SocketAddr};

const HEADER_BYTES: usize = 20;
const BINDING_REQUEST: [u8; 2] = [0, 1];
const BINDING_SUCCESS: [u8; 2] = [1, 1];
const XOR_MAPPED_ADDRESS: [u8; 2] = [0, 0x20];
const MAGIC_COOKIE: [u8; 4] = [0x21, 0x12, 0xa4, 0x42];

pub(super) type Transaction = [u8; 12];

/// A header that asks for no answer. Sending it opens our router to whoever it is sent to.
pub(super) const PUNCH: [u8; HEADER_BYTES] =
    [0, 0x11, 0, 0, 0x21, 0x12, 0xa4, 0x42, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];

/// The other packets of WebRTC are DTLS.
pub(super) fn is_stun(packet: &[u8]) -> bool {
    packet.get(4..8) == Some(&MAGIC_COOKIE) && packet[0] < 4
}

/// Tells a browser that asks where we see it, so that it needs no public STUN server. str0m reads
/// only the requests that are part of a connection.
pub(super) fn reflection(packet: &[u8], from: SocketAddr) -> Option<Vec<u8>> {
    // Firefox adds a checksum to the bare header.
    let is_bare = packet.len() == HEADER_BYTES || packet.len() == HEADER_BYTES + 8;
    if !is_bare || !is_stun(packet) || packet[..2] != BINDING_REQUEST {
        return None;
    }
    let (family, ip) = match from.ip() {
        IpAddr::V4(ip) => (1, ip.octets().to_vec()),
        IpAddr::V6(ip) => (2, ip.octets().to_vec()),
    };
    let value =
        [vec![0, family], masked(&from.port().to_be_bytes(), packet), masked(&ip, packet)].concat();
    let [outer, inner] = [value.len() + 4, value.len()].map(|bytes| (bytes as u16).to_be_bytes());
    Some(
        [
            &BINDING_SUCCESS[..],
            &outer,
            &packet[4..HEADER_BYTES],
            &XOR_MAPPED_ADDRESS,
            &inner,
            &value,
        ]
        .concat(),
    )
}

/// Asks a server where it sees us.
pub(super) fn request(transaction: Transaction) -> Vec<u8> {
    [&BINDING_REQUEST[..], &[0, 0], &MAGIC_COOKIE, &transaction].concat()
}

pub(super) fn is_response(packet: &[u8]) -> bool {
    is_stun(packet) && packet[..2] == BINDING_SUCCESS
}

/// The address in the answer to that request.
pub(super) fn reflected(packet: &[u8], transaction: Transaction) -> Option<SocketAddr> {
    let (header, mut rest) = packet.split_first_chunk::<HEADER_BYTES>()?;
    if !is_response(packet) || !header.ends_with(&transaction) {
        return None;
    }
    let value = loop {
        let ([kind @ .., high, low], after) = rest.split_first_chunk::<4>()?;
        let length = usize::from(u16::from_be_bytes([*high, *low]));
        if *kind == XOR_MAPPED_ADDRESS {
            break after.get(..length)?;
        }
        rest = after.get(length.next_multiple_of(4)..)?;
    };
    let port = u16::from_be_bytes(masked(value.get(2..4)?, header).try_into().ok()?);
    let ip = masked(&value[4..], header);
    let ip = match value[..2] {
        [_, 1] => IpAddr::from(<[u8; 4]>::try_from(ip).ok()?),
        _ => IpAddr::from(<[u8; 16]>::try_from(ip).ok()?),
    };
    Some(SocketAddr::new(ip, port))
}

/// An address is masked by the cookie and the transaction's ID, which follow a header's first four bytes.
fn masked(bytes: &[u8], header: &[u8]) -> Vec<u8> {
    bytes.iter().zip(&header[4..HEADER_BYTES]).map(|(byte, by)| byte ^ by).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_address_is_masked_as_in_the_sample_of_rfc_5769() {
        let hex = |text: &str| data_encoding::HEXLOWER.decode(text.as_bytes()).unwrap();
        let header = "2112a442b7e7a701bc34d686fa87dfae";
        let reply =
            reflection(&hex(&format!("00010000{header}")), "192.0.2.1:32853".parse().unwrap());
        assert_eq!(reply, Some(hex(&format!("0101000c{header}002000080001a147e112a643"))));
        assert_eq!(reflection(&PUNCH, "192.0.2.1:32853".parse().unwrap()), None);
    }

    #[test]
    fn an_answer_is_read_past_other_attributes_and_only_for_its_own_request() {
        for at in ["192.0.2.1:32853", "[2001:db8::1]:9"].map(|at| at.parse().unwrap()) {
            let mut reply = reflection(&request([7; 12]), at).unwrap();
            reply.splice(HEADER_BYTES..HEADER_BYTES, *b"\x80\x22\0\x05stun!\0\0\0");
            assert_eq!([[7; 12], [8; 12]].map(|id| reflected(&reply, id)), [Some(at), None]);
            assert!((0..reply.len()).all(|cut| reflected(&reply[..cut], [7; 12]).is_none()));
        }
    }
}
