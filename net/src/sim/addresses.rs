//! The addresses of simulated hosts. They are as long as the multiaddrs that they stand for, so
//! that profiles weigh what real ones do. No host listens on TCP.

use crate::proto::{Address, Path};

/// An IPv4 QUIC address; and one with a relay's PeerId and `/p2p-circuit` after it.
const KINDS: [(Path, usize); 2] = [(Path::Quic, 11), (Path::Relay, 54)];

pub(super) fn of_host(host: usize, has_relay: bool) -> Vec<Address> {
    let address = |(_, length)| {
        let mut bytes = (host as u64).to_be_bytes().to_vec();
        bytes.resize(length, 0);
        Address(bytes)
    };
    KINDS.into_iter().filter(|(path, _)| has_relay || *path != Path::Relay).map(address).collect()
}

/// The hosts that these addresses lead to by this path.
pub(super) fn hosts_at(addresses: &[Address], path: Path) -> Vec<usize> {
    let host = |Address(bytes): &Address| {
        let number = bytes.first_chunk().filter(|_| KINDS.contains(&(path, bytes.len())))?;
        usize::try_from(u64::from_be_bytes(*number)).ok()
    };
    addresses.iter().filter_map(host).collect()
}
