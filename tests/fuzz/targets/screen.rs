//! A stream's bytes, after three that pick its protocol, its side and the size of each read.
//! Whatever the screen lets through is parsed with quick-protobuf, as libp2p would parse it.
#![no_main]

use quick_protobuf::{BytesReader, MessageRead, Result};

/// libp2p's messages, by the tags of the fields that it parses in place or apart. A length that wraps
/// is a panic in a fuzzing build.
macro_rules! messages {
    ($($name:ident { $($tag:literal => $how:ident $inner:ident),* })*) => {$(
        struct $name;
        impl<'a> MessageRead<'a> for $name {
            fn from_reader(reader: &mut BytesReader, bytes: &'a [u8]) -> Result<Self> {
                while !reader.is_eof() {
                    match reader.next_tag(bytes)? {
                        $($tag => $how::<$inner>(reader, bytes)?,)*
                        tag => reader.read_unknown(bytes, tag)?,
                    }
                }
                Ok(Self)
            }
        }
    )*};
}

messages! {
    Flat {}
    Rpc { 10 => nested Flat, 18 => nested Flat, 26 => nested Control }
    Control {
        10 => nested Flat, 18 => nested Flat, 26 => nested Flat, 34 => nested Prune, 42 => nested Flat
    }
    Prune { 18 => nested Flat }
    Identify { 66 => apart Envelope }
    Envelope { 26 => apart PeerRecord }
    PeerRecord { 26 => nested Flat }
    Hop { 18 => nested Flat, 26 => nested Flat, 34 => nested Flat }
    Stop { 18 => nested Flat, 26 => nested Flat }
}

fn nested<'a, M: MessageRead<'a>>(reader: &mut BytesReader, bytes: &'a [u8]) -> Result<()> {
    reader.read_message::<M>(bytes).map(drop)
}

fn apart<'a, M: MessageRead<'a>>(reader: &mut BytesReader, bytes: &'a [u8]) -> Result<()> {
    let body = reader.read_bytes(bytes)?;
    M::from_reader(&mut BytesReader::from_bytes(body), body).map(drop)
}

type Parser = for<'a> fn(&mut BytesReader, &'a [u8]) -> Result<()>;

/// Each with how many of a stream's messages are parsed.
const PROTOCOLS: [(&str, Parser, usize); 5] = [
    ("/meshsub/1.1.0", |reader, bytes| apart::<Rpc>(reader, bytes), usize::MAX),
    ("/ipfs/id/1.0.0", |reader, bytes| apart::<Identify>(reader, bytes), usize::MAX),
    ("/libp2p/dcutr", |reader, bytes| apart::<Flat>(reader, bytes), usize::MAX),
    ("/libp2p/circuit/relay/0.2.0/hop", |reader, bytes| apart::<Hop>(reader, bytes), 1),
    ("/libp2p/circuit/relay/0.2.0/stop", |reader, bytes| apart::<Stop>(reader, bytes), 1),
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some(([protocol, side, piece], bytes)) = input.split_first_chunk() else { return };
    let (name, parse, messages) = PROTOCOLS[usize::from(*protocol) % PROTOCOLS.len()];
    let screened = |piece| hobnob_net::fuzz::screened(name, side % 2 == 0, bytes, piece);
    let passed = screened(usize::from(*piece) + 1);
    if !name.ends_with("hop") {
        assert!(bytes.starts_with(&passed) && passed == screened(4096));
    }
    let mut reader = BytesReader::from_bytes(&passed);
    for _ in 0..messages {
        if reader.is_eof() {
            break;
        }
        parse(&mut reader, &passed).expect("what passes is well formed");
    }
});
