//! Which nodes a key is best kept at.
//!
//! A node may claim any ID, and some claim one beside whatever key they are asked for. BEP 42 ties an
//! ID to an IP address, so those that keep to it come first. The rest are used where they run out.

use std::net::IpAddr;

use crc::{CRC_32_ISCSI, Crc};

use super::krpc::Id;
use crate::address::is_public;

/// How many of an ID's first bits follow from its address.
const TIED_BITS: u32 = 21;

/// The least is the best, and the default is the least.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank {
    may_have_chosen_its_id: bool,
    distance: Id,
}

impl Rank {
    pub fn of(id: &Id, ip: IpAddr, key: &Id) -> Self {
        let [a, b, c, d, .., last] = *id;
        let strays = (u32::from_be_bytes([a, b, c, d]) ^ start_of_id(ip, last)).leading_zeros();
        Self {
            may_have_chosen_its_id: is_public(ip) && strays < TIED_BITS,
            distance: std::array::from_fn(|at| id[at] ^ key[at]),
        }
    }
}

/// What the ID of a node at `ip` must begin with, if it ends with `last`.
pub(super) fn start_of_id(ip: IpAddr, last: u8) -> u32 {
    let mut masked = match ip {
        IpAddr::V4(ip) => (ip.to_bits() & 0x030f_3fff).to_be_bytes().to_vec(),
        IpAddr::V6(ip) => {
            ((ip.to_bits() >> 64) as u64 & 0x0103_070f_1f3f_7fff).to_be_bytes().to_vec()
        }
    };
    masked[0] |= last << 5;
    Crc::<u32>::new(&CRC_32_ISCSI).checksum(&masked)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ids_of_bep_42s_examples_fit_their_own_addresses_and_any_private_one() {
        let examples = [
            ("124.31.75.21", [0x5f, 0xbf, 0xbf], 1),
            ("21.75.31.124", [0x5a, 0x3c, 0xe9], 86),
            ("65.23.51.170", [0xa5, 0xd4, 0x32], 22),
            ("84.124.73.14", [0x1b, 0x03, 0x21], 65),
            ("43.213.53.83", [0xe5, 0x6f, 0x6c], 90),
        ];
        for (own, start, last) in examples {
            let mut id = [last; 20];
            id[..3].copy_from_slice(&start);
            let fits = |ip: &str| !Rank::of(&id, ip.parse().unwrap(), &id).may_have_chosen_its_id;
            assert_eq!([own, "10.0.0.1", "192.0.2.1"].map(fits), [true, true, false], "{own}");
        }
    }
}
