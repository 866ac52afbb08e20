//! Damaged and absurd packets, from a seed.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::golden::samples;
use crate::proto::fuzz;
use crate::proto::wire::Packet;

/// CBOR items that sit at the edges: the largest numbers, and lengths that nothing follows.
pub(super) const EXTREMES: [&[u8]; 7] = [
    b"\x1b\xff\xff\xff\xff\xff\xff\xff\xff",
    b"\x1b\x7f\xff\xff\xff\xff\xff\xff\xff",
    b"\x3b\x7f\xff\xff\xff\xff\xff\xff\xff",
    b"\x1a\xff\xff\xff\xff",
    b"\x5b\x00\x00\x10\x00\x00\x00\x00\x00",
    b"\x9b\x00\x00\x10\x00\x00\x00\x00\x00",
    b"\xbf",
];

#[test]
fn no_mutation_of_a_packet_upsets_the_peer_that_gets_it() {
    let samples: Vec<_> = samples().iter().map(|(_, packet)| packet.encode().to_vec()).collect();
    let mut rng = StdRng::seed_from_u64(1);
    let mut decoded = 0;
    for _ in 0..600 {
        let mut mutate = |_| {
            let mut bytes = samples[rng.random_range(0..samples.len())].clone();
            let at = rng.random_range(0..bytes.len());
            match rng.random_range(0..4) {
                0 => bytes.truncate(at),
                1 => bytes[at] = rng.random(),
                _ => drop(
                    bytes.splice(at..=at, EXTREMES[rng.random_range(0..EXTREMES.len())].to_vec()),
                ),
            }
            bytes
        };
        let packets: Vec<_> = (0..20).map(&mut mutate).collect();
        decoded += packets.iter().filter(|bytes| Packet::decode(bytes).is_some()).count();
        fuzz::receive(packets.iter().map(Vec::as_slice));
    }
    assert!((2000..10_000).contains(&decoded), "{decoded} of 12,000 got past the parser");
}

#[test]
fn deep_nesting_and_huge_lengths_are_malformed() {
    let nested = [&b"\x05\xa1\x61x"[..], &[0x81; 20_000], &[0]].concat();
    assert_eq!(Packet::decode(&nested), None);
    for kind in (0..=18).filter(|kind| *kind != 2) {
        for length in &EXTREMES[4..] {
            assert_eq!(Packet::decode(&[&[kind], *length].concat()), None);
        }
    }
}
