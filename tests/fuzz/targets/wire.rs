//! Packets from an admitted member, parted by `FE FE`.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut rest = Some(bytes);
    hobnob_net::fuzz::receive(std::iter::from_fn(|| {
        let bytes = rest.take()?;
        let end = bytes.windows(2).position(|pair| pair == [0xFE, 0xFE]);
        rest = end.map(|end| &bytes[end + 2..]);
        Some(&bytes[..end.unwrap_or(bytes.len())])
    }));
});
