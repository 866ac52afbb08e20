//! The bytes of each packet. To alter any is to begin a new version of the protocol.

use data_encoding::HEXLOWER;
use serde_bytes::{ByteArray, ByteBuf};

use crate::player::sealed::Seal;
use crate::proto::Address;
use crate::proto::context::Context;
use crate::proto::members::forwarding::Signer;
use crate::proto::wire::*;
use crate::{BlobId, Channel, Config, Identity, ObjectId, PlayerId, Pose, RoomTime, Round, Tick};

/// One packet of each kind, by the player whose key is made from 32 zero bytes.
pub(super) fn samples() -> Vec<(&'static str, Packet)> {
    let config = Config::new("hobnob");
    let peer = Context::new(Identity::from_seed([0; 32]), config.room_tag(), [0; 32]);
    let (room, author, other) = (config.room_tag(), peer.me, PlayerId::from_bytes([1; 32]));
    let (incarnation, time, value) =
        (Incarnation(7), RoomTime::from_millis(1000), ByteBuf::from([1]));
    let address = Address(vec![0x04, 127, 0, 0, 1, 0x06, 0x0F, 0xA1]);
    let frame = |tick, x| RawFrame {
        tick: Tick(tick),
        pose: Pose::at(x, -2).facing(90).in_zone(1),
        state: [0xF6].into(),
    };
    let frames = vec![frame(40, 300), frame(41, 303), frame(42, 306), frame(43, 308)];
    let profile = Profile {
        incarnation,
        version: 2,
        name: "Fox".into(),
        addresses: vec![address.clone()],
        history: None,
        lan_only: false,
    };
    let unsigned = Signature::new([0; 64]);
    let mut signed = Signed {
        author,
        incarnation,
        time,
        to: None,
        packet: ByteBuf::from([13, 0xF6]),
        signature: unsigned,
    };
    signed.signature = peer.sign(&signed.signed_bytes(room));
    let speech = Packet::Speech(Speech(100, 0b10, vec![value.clone(); 2]));
    let seal =
        Seal { purpose: "hobnob/voice", from: author, to: Identity::from_seed([1; 32]).id() };
    let sealed = seal.close(peer.identity(), [2; 24], &speech.encode()).unwrap();
    let passed = Signer(incarnation, time).sign(&peer, None, &speech.encode());
    let (book, key) = ("b".to_owned(), "k".to_owned());
    let mut fact = SignedFact {
        book,
        round: Round(time),
        key,
        value: value.clone(),
        time,
        author,
        signature: unsigned,
        since: time,
        lan_only: false,
    };
    fact.signature = peer.sign(&fact.signed_bytes(room));
    let hello = Hello {
        version: VERSION,
        room: ByteArray::new(room),
        edition: ByteBuf::from([0; 8]),
        pake: None,
        ..Hello::default()
    };
    let pong = Pong {
        nonce: 5,
        time,
        settled: true,
        agrees: false,
        dropped: Some(incarnation),
        history: None,
    };
    let buffer = Buffer { version: 2, listens: Channel::new(4), frames };
    let (history, lan_only) = (Some(History(9)), true);
    let (id, blob, summary) = (ObjectId(3), BlobId::new(2, [4; 32]), Summary(1, 8, 9));
    let (map, set) = (Subject::Map("m".into()), Subject::Objects("s".into()));
    let sample = Sample { time, is_resting: true, jumps: 7, state: value.clone() };
    let own = Entries(vec![
        Entry::Open(Open(map.clone(), Some(Role::Plays))),
        Entry::Open(Open(set.clone(), Some(Role::Watches))),
        Entry::Value(Value("v".into(), Some(value.clone()))),
        Entry::Claim(KeyClaim("c".into(), Some((time, value.clone()))).into()),
        Entry::Body(BodyEntry("s".into(), Some(sample.clone())).into()),
    ]);
    let whole = |profile| Packet::Profile(Box::new(WholeProfile(profile, own.clone())));
    let (born, since, keeper) = (time, time, Some(other));
    let mut marks = Marks::default();
    marks.add(Mark(Actor(6), 7, true));
    let tombstone = Tombstone { id, life: Life(4), born, time, epoch: 5, marks: marks.clone() };
    let (heir, handovers, world) =
        (keeper, 1, Some(World { id: crate::WorldId(8), is_saved: true }));
    let record = Record {
        id,
        life: Life(4),
        born,
        epoch: 5,
        owner: author,
        since,
        heir,
        handovers,
        keeper,
        lan_only,
        marks,
        sample,
    };
    let page = |of: &Subject, entries| Page {
        of: of.clone(),
        history,
        world: None,
        number: None,
        entries: Entries(entries),
        parts: Vec::new(),
    };
    let facts = vec![Entry::Closed(Closed("b".into(), Round(time))), Entry::Fact(fact.into())];
    let objects = vec![Entry::Despawn(tombstone), Entry::Object(record.into())];
    let edits = vec![
        Entry::Edit(MapEntry(ByteBuf::from([1]), 2, Some(ByteBuf::from([3])))),
        Entry::Edit(MapEntry(ByteBuf::from([4]), 5, None)),
    ];
    let run = Run(id, 7, vec![(33, value.clone()), (0, value.clone())]);
    let (stamp, table) = (Stamp(Ballot(2, 1), 3), crate::MatchId(4));
    let standing =
        Standing(table, Some(Fork { origin: table, generation: 1, parent: (table, stamp) }), 5);
    let (accepted, settled, received) = (Some(stamp), Some(stamp), Some((stamp, 6)));
    let vote =
        Vote { standing, office: Office::Leads, promised: stamp.0, accepted, settled, received };
    let report = |name: &Name, stance, enclosure| {
        let status = Status(Opening(incarnation, 8), Part::Plays, stance);
        Packet::Report(Box::new(Report(name.clone(), status, enclosure)))
    };
    let (log, name) = (Name::Log(LogId::new([6; 16])), Name::Match("t".into()));
    let voters = vec![Voter(author, Opening(incarnation, 8))];
    let patch = Patch {
        base: None,
        electorate: Some(Electorate { voters, outgoing: Vec::new() }),
        weight: 5,
        is_lan_only: false,
        lengths: [0, 1],
        block: ByteBuf::from([0x10, 0xF6]),
    };
    let mut bytes = ByteBuf::new();
    crate::cbor::append(&mut bytes, &patch);
    let patch = Enclosure::Page(PatchPage { stamp, offset: 0, total: bytes.len() as u32, bytes });
    let hash = ByteArray::new([5; 32]);
    let actions = [
        Action::Move(ByteBuf::from([1])),
        Action::Roll(6),
        Action::Commit(0, hash),
        Action::Reveal(0, hash),
        Action::GiveUp(0),
    ];
    let bodies = Vec::from(actions.map(|action| {
        let mut body = ByteBuf::new();
        crate::cbor::append(&mut body, &Proposal(1, 2, action, unsigned));
        body
    }));
    let proposals =
        Enclosure::Proposals(Proposals { author: Author(9), oldest: 1, first: 1, bodies });
    let seeks = Stance::Seeks { held: Some((standing, stamp)), abandoned: Some(table) };
    vec![
        ("hello", Packet::Hello(hello.clone())),
        ("proof", Packet::Proof(ByteArray::new([2; 32]))),
        ("buffer", Packet::Buffer(buffer.clone())),
        ("ping", Packet::Ping(Box::new(Ping { nonce: 5, digest: Some([1; 16]) }))),
        ("pong", Packet::Pong(pong.clone())),
        ("ask", Packet::Ask(Ask { dropped: None })),
        ("profile", whole(profile.clone())),
        ("roster", Packet::Roster(vec![other])),
        ("want", Packet::Want(vec![other])),
        ("contacts", Packet::Contacts(vec![Contact { id: other, addresses: vec![address] }])),
        ("reap", Packet::Reap(Instance { id: other, incarnation })),
        ("quit", Packet::Quit(Instance { id: author, incarnation })),
        ("forward", Packet::Forward(vec![other])),
        ("copy", Packet::Copy(())),
        ("signed", Packet::Signed(Box::new(signed))),
        ("change", Packet::Change(Change(3, own.clone()))),
        (
            "message",
            Packet::Message(ReliableMessage {
                rejoins: 1,
                is_repeat: true,
                incarnation,
                number: 4,
                after: 3,
                kind: "chat".into(),
                body: value,
            }),
        ),
        ("ack", Packet::Ack(Ack { incarnation, number: 4, is_repeat: true })),
        ("hello+lan", Packet::Hello(Hello { lan_only, ..hello })),
        ("pong+history", Packet::Pong(Pong { history, ..pong })),
        ("profile+history", whole(Profile { history, ..profile.clone() })),
        ("frames", Packet::Frames(buffer)),
        ("probe", Packet::Probe(ProbeTime(1000))),
        ("echo", Packet::Echo(Echo(ProbeTime(1000), ProbeTime(7)))),
        ("unreliable", Packet::Unreliable(UnreliableMessage("aim".into(), ByteBuf::from([1]), 9))),
        ("signal", Packet::Signal(Signal { from: author, to: other, body: ByteBuf::from([1]) })),
        ("profile+lan", whole(Profile { lan_only, ..profile })),
        (
            "samples",
            Packet::Samples(Samples(set.clone(), history, time, vec![run], Spacing::Sparse)),
        ),
        ("object-request", Packet::ObjectRequest(ObjectRequest("s".into(), id))),
        (
            "summaries",
            Packet::Summaries(Summaries(
                history,
                vec![
                    (Subject::Facts, Holding(summary, None, None)),
                    (map.clone(), Holding(summary, world, Some(2))),
                ],
            )),
        ),
        (
            "query",
            Packet::Query(Query {
                of: map.clone(),
                number: 1,
                range: KeyRange(2, 0xA7),
                most: 600,
            }),
        ),
        ("page+facts", Packet::Page(page(&Subject::Facts, facts))),
        ("page+objects", Packet::Page(page(&set, objects))),
        (
            "page+map",
            Packet::Page(Page {
                number: Some(1),
                world,
                parts: vec![summary; 16],
                ..page(&map, edits)
            }),
        ),
        ("blob-query", Packet::BlobQuery(BlobQuery { blob, number: 1, offset: 0, length: 2 })),
        ("blob-chunk", Packet::BlobChunk(BlobChunk(1, ByteBuf::from([1, 2])))),
        ("report+seeks", report(&name, seeks, Some(Enclosure::Ask))),
        ("report+page", report(&name, Stance::Votes(vote), Some(patch))),
        ("report+proposals", report(&log, Stance::Votes(vote), Some(proposals))),
        ("report+left", report(&log, Stance::Left(Some((table, stamp))), None)),
        ("report+apart", report(&name, Stance::Apart, None)),
        ("confirm", Packet::Confirm(Confirm(map.clone(), 2))),
        ("gone", Packet::Gone(Instance { id: other, incarnation })),
        ("speech", speech),
        ("sealed-speech", Packet::SealedSpeech(sealed)),
        ("pass-on", Packet::PassOn(PassOn(vec![other.fingerprint()], passed))),
        ("decline", Packet::Decline(())),
    ]
}

#[test]
fn each_packet_has_its_pinned_bytes_and_reads_back() {
    let lines: String = samples()
        .iter()
        .map(|(name, packet)| format!("{name} {}\n", HEXLOWER.encode(&packet.encode())))
        .collect();
    assert!(lines.lines().eq(include_str!("golden.txt").lines()), "the bytes are now:\n{lines}");
    for (_, packet) in samples() {
        assert_eq!(Packet::decode(&packet.encode()), Some(packet));
    }
}

#[test]
fn kinds_fields_and_trailing_items_of_a_later_version_are_skipped() {
    assert_eq!(Packet::decode(&[0x18, 200, 0xA0]), Some(Packet::Unknown));
    for (name, packet) in samples() {
        let mut bytes = packet.encode().to_vec();
        // A map grows by the entry "new": [1]; anything else is followed by those two items.
        let body = if bytes[0] == 24 { 2 } else { 1 };
        bytes[body] += u8::from((0xA0..0xB7).contains(&bytes[body]));
        bytes.extend(b"\x63new\x81\x01");
        assert_eq!(Packet::decode(&bytes), Some(packet), "{name}");
    }
}
