//! A saved map. It is given its label and a true checksum, so that the entries are reached.
#![no_main]

use hobnob_net::{Config, sim::Sim};
use sha2::{Digest, Sha256};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let room = Sim::new(1).join::<()>(Config::new("fuzz"));
    let [first, second] = ["first", "second"].map(|name| room.map::<u8, String>(name).unwrap());
    let mut save = [b"hobnob-map 1\n", bytes].concat();
    save.extend(Sha256::digest(&save));
    if first.load_bytes(bytes).or_else(|_| first.load_bytes(&save)).is_ok() {
        second.load_bytes(&first.to_bytes()).unwrap();
        assert!(first.iter().eq(second.iter()));
    }
});
