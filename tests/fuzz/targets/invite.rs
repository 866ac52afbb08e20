//! A paste, and the same bytes as a ticket's body under a good checksum, which no fuzzer guesses.
#![no_main]

use hobnob_net::Invite;
use sha2::{Digest, Sha256};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut sealed = [&(bytes.len() as u16).to_be_bytes(), bytes].concat();
    let checksum = (sealed.len() + 4).next_multiple_of(5) - sealed.len();
    sealed.extend(&Sha256::digest(&sealed)[..checksum]);
    let ticket = format!("hobnob1{}", data_encoding::BASE32_NOPAD.encode(&sealed));
    for paste in [&String::from_utf8_lossy(bytes), &*ticket] {
        if let Ok(invite) = paste.parse::<Invite>() {
            assert_eq!(invite.to_string().parse().ok(), Some(invite));
        }
    }
});
