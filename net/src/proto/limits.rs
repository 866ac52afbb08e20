//! Every size and rate that the protocol allows. `docs/players/limits.md` points users here.

use super::instant::Rate;

/// Room for the largest profile, signed and forwarded.
pub(crate) const MAX_PACKET: usize = 32 * 1024;
/// What fits QUIC's smallest packet, beside its headers and an acknowledgement.
pub(crate) const MAX_DATAGRAM: usize = 1100;
/// Players in a room, ourselves aside. Upload runs out long before this does.
pub(crate) const MAX_MEMBERS: usize = 4096;
/// Events that the game has not taken. Beyond this the oldest are dropped, and counted.
pub(super) const MAX_EVENTS: usize = 16_384;

/// The game's state in one frame.
pub(crate) const MAX_STATE: usize = 256;
/// A key, a book's name or a message's kind.
pub(crate) const MAX_KEY: usize = 64;
/// The value of a claim or of a map's key, a player's own value, or a move in a log.
pub(crate) const MAX_VALUE: usize = 256;
/// The value of a fact, which can then hold all the seats of a log.
pub(crate) const MAX_FACT: usize = 768;
pub(crate) const MAX_MESSAGE: usize = 4096;
/// With its kind, it fits a datagram.
pub(crate) const MAX_UNRELIABLE_MESSAGE: usize = 1024;

/// The bitrate of speech on a line that has room, at which Opus keeps the whole band.
pub(crate) const BEST_VOICE_BITRATE: u32 = 32_000;
/// 20 ms of speech at its peak, and the frames of one packet with their repeats.
pub(crate) const MAX_VOICE_FRAME: usize = 200;
pub(super) const MAX_SPEECH_FRAMES: usize = 15;
/// One speaker's frames that wait to be played: a second.
pub(super) const MAX_BUFFERED_SPEECH: usize = 50;
/// Speakers who are played at once.
pub(super) const MAX_VOICES: usize = 16;
/// Listeners to whom one player passes one speaker's speech on.
pub(super) const MAX_PASSED_TO: usize = 12;

/// A room's organisers, those whom a closed door lets in, those who have been removed, and the game's own orders.
/// All that one organiser signs then fits a packet.
pub(super) const MAX_ORGANISERS: usize = 16;
pub(super) const MAX_LET_IN: usize = 400;
pub(super) const MAX_REMOVED: usize = 64;
pub(super) const MAX_ORDER_BYTES: usize = 6 * 1024;
/// Newcomers who wait at the door.
pub(super) const MAX_KNOCKS: usize = 128;
/// Wrong guesses at one code, after which newcomers knock.
pub(super) const MAX_WRONG_GUESSES: usize = 100;

/// An offer or an answer, with ten candidates.
pub(crate) const MAX_SIGNAL: usize = 1200;

/// One player's claims and values together, by number and by size.
pub(super) const MAX_ENTRIES: usize = 256;
pub(super) const MAX_ENTRY_BYTES: usize = 16 * 1024;
/// Two transports on a few interfaces, and a relay or two.
pub(crate) const MAX_ADDRESSES: usize = 8;
/// A relayed address with a long DNS name.
pub(super) const MAX_ADDRESS_BYTES: usize = 320;

pub(super) const MAX_FACTS: usize = 4096;
pub(super) const MAX_FACTS_BY_AUTHOR: usize = 1024;
/// Books whose closed rounds are remembered.
pub(super) const MAX_BOOKS: usize = 64;

/// The sets of objects, the maps, the matches and the logs that a game has open, of each.
pub(super) const MAX_OPEN: usize = 16;
/// In one set: its objects, the despawns that are remembered, and one player's recent states.
pub(super) const MAX_OBJECTS: usize = 1024;
pub(super) const MAX_TOMBSTONES: usize = 4096;
pub(super) const MAX_SAMPLES: usize = 256;
/// In one map, with the keys that were removed.
pub(super) const MAX_MAP_KEYS: usize = 500_000;
pub(super) const MAX_MAP_BYTES: usize = 32 << 20;
/// Edits of a map that are sent unasked at one time.
pub(super) const MAX_FRESH_EDITS: usize = 256;
/// One blob, and all that are held or being fetched, by size and by number.
pub(super) const MAX_BLOB: usize = 32 << 20;
pub(super) const MAX_BLOB_BYTES: usize = 128 << 20;
pub(super) const MAX_BLOBS: usize = 256;
/// In one log: its seats, its proposals with the parts of rolls, and those of ours that wait.
pub(crate) const MAX_SEATS: usize = 16;
pub(super) const MAX_LOG: usize = 65_536;
pub(super) const MAX_PROPOSED: usize = 16;
/// What is agreed on: a full log, and a match with its record.
pub(super) const MAX_LOG_BYTES: usize = 24 << 20;
pub(crate) const MAX_MATCH_BYTES: usize = 256 * 1024;
/// The game's own part of that. A change is found by LZ4, which looks back 64 KiB.
pub(crate) const MAX_MATCH_STATE: usize = 60 * 1024;
pub(crate) const MAX_ACTION: usize = 4096;
/// In one match: those who play, and those of them who vote. The rest watch.
pub(super) const MAX_PLAYERS: usize = 256;
pub(super) const MAX_VOTERS: usize = MAX_SEATS;
/// Our actions that are not yet final, and everyone's that wait for the leader's game.
pub(super) const MAX_PENDING: usize = 256;
pub(super) const MAX_INBOX: usize = 2048;
/// Versions that are not yet final: two seconds of ticks.
pub(super) const MAX_TENTATIVE: usize = 64;
/// Games whose last action a match remembers, and refusals that they have yet to hear of.
pub(super) const MAX_AUTHORS: usize = 1024;
pub(super) const MAX_REFUSALS: usize = 1024;
pub(super) const MAX_REASON: usize = 100;
/// The entries, records, proposals or bytes of a patch in one packet, and the bytes of a blob in one query.
pub(super) const MAX_PAGE: usize = 8 * 1024;
/// The bytes of a blob in one packet, which then fits a datagram.
pub(crate) const PIECE: usize = MAX_DATAGRAM - 12;

/// Unacknowledged messages to one player: over 15 s of sending flat out.
pub(super) const MAX_OUTBOX: usize = 1024;
/// Bytes of those that are on their way at once: half of what a link queues.
pub(super) const MAX_IN_FLIGHT: usize = 128 * 1024;
/// Bytes of large answers that wait for the line: a few newcomers' first repairs.
pub(super) const MAX_BULK: usize = 512 * 1024;
/// Players that have left, and peers that are shut out, remembered at one time.
pub(super) const MAX_REMEMBERED: usize = 4096;
/// Peers that we mean to dial.
pub(crate) const MAX_DIALS: usize = 1024;
/// IDs or contacts in one packet.
pub(super) const MAX_LISTED: usize = 256;
/// Pairs of players for whom we forward packets, and helpers to whom we send signed copies.
pub(super) const MAX_FORWARDED: usize = 4096;
pub(super) const MAX_HELPERS: usize = 64;
/// Players that we know only through one helper, who could have made them all up.
pub(super) const MAX_VOUCHED: usize = 64;

/// What one link may cost us: a packet is 1, plus 1 for each 128 bytes, plus [`SIGNATURE_COST`]
/// for each signature. A player at one frame a buffer uses under 1% of it. What the link hands on
/// for others has a second allowance of the same size, and is never held against it: otherwise a
/// third player could get an honest one shut out.
pub(super) const WORK: Rate = Rate { per_second: 4000, burst: 16_000 };
pub(super) const SIGNATURE_COST: u64 = 3;
/// What we forward for one author, and what we ask one helper to forward, in the same units.
pub(super) const FORWARDING: Rate = Rate { per_second: 600, burst: 1200 };
/// The part of that which messages may take. The rest is for positions and acknowledgements.
pub(super) const MESSAGES_FORWARDED: Rate = Rate { per_second: 350, burst: 700 };
/// What we fetch of the table and of blobs from one link, which is 4 MiB a second, and through one helper. A query
/// counts as no less than the cost below, so that its answerer can afford to read them all.
pub(super) const FETCHING: Rate = Rate { per_second: 32_768, burst: 4096 };
pub(super) const FETCHING_FORWARDED: Rate = Rate { per_second: 250, burst: 250 };
pub(super) const LEAST_QUERY_COST: u64 = 24;
/// What one link may have us serve of those, and may bring us.
pub(super) const SERVING: Rate = Rate { per_second: 65_536, burst: 16_384 };
/// Bytes of one set's moving objects that we send to each player. Once the game has said who sees what, it is
/// to all of them together, and leaves a fifth of 1 Mbit/s for all else.
pub(super) const SAMPLE_BYTES: Rate = Rate { per_second: 300_000, burst: 24_000 };
pub(super) const SAMPLE_BYTES_IN_ALL: Rate = Rate { per_second: 100_000, burst: 8000 };
/// Requests for objects that we send, and that we pass to the game.
pub(super) const REQUESTS: Rate = Rate { per_second: 60, burst: 120 };
/// Bad packets that a link may send before it is shut out.
pub(super) const STRIKES: Rate = Rate { per_second: 1, burst: 32 };
/// Messages that we send. A backlog for one player leaves a little faster, and we accept faster still.
pub(super) const MESSAGES_OUT: Rate = Rate { per_second: 50, burst: 200 };
pub(super) const MESSAGES_DELIVERED: Rate = Rate { per_second: 55, burst: 200 };
pub(super) const MESSAGES_IN: Rate = Rate { per_second: 60, burst: 240 };
/// Unreliable messages: four a tick.
pub(super) const UNRELIABLE_OUT: Rate = Rate { per_second: 120, burst: 120 };
pub(super) const UNRELIABLE_IN: Rate = Rate { per_second: 130, burst: 240 };
/// Frames of speech that we send, and packets of it that we read from one speaker.
pub(super) const SPEECH_OUT: Rate = Rate { per_second: 55, burst: 100 };
pub(super) const SPEECH_IN: Rate = Rate { per_second: 60, burst: 120 };
/// Bytes a second of our own speech, to all its listeners together, and of what we pass on for all speakers.
/// Beside a crowd's positions, either fits 1 Mbit/s.
pub(super) const VOICE_BYTES: usize = 80_000;
pub(super) const PASSED_ON: Rate = Rate { per_second: 80_000, burst: 20_000 };
/// Speech that we forward for one author, or ask one helper to, in the units of [`WORK`]: enough for eight listeners.
pub(super) const SPEECH_FORWARDED: Rate = Rate { per_second: 1600, burst: 1600 };
/// Probes that we answer for one link, and that we send to all quiet links together.
pub(super) const ECHOES: Rate = Rate { per_second: 30, burst: 30 };
pub(super) const PROBES: Rate = Rate { per_second: 160, burst: 48 };
/// Changes of one player's profile: twice what it sends at most.
pub(super) const PROFILE_CHANGES: Rate = Rate { per_second: 32, burst: 16 };
/// Strangers that one link may tell us of. Each that turns out to be real is refunded.
pub(super) const RUMOURS: Rate = Rate { per_second: 1, burst: 64 };
/// Offers and answers that one link may bring, for us or for others.
pub(super) const SIGNALS: Rate = Rate { per_second: 20, burst: 64 };
/// First tries at a peer, from all sources.
pub(super) const FIRST_DIALS: Rate = Rate { per_second: 50, burst: 200 };
/// Later tries. One that gets through is enough to merge a split room.
pub(super) const REDIALS: Rate = Rate { per_second: 4, burst: 8 };
/// Comparisons of rosters that we ask for, and that we answer for one link.
pub(super) const REPAIRS: Rate = Rate { per_second: 5, burst: 4 };

pub(super) fn cost(packet: &[u8]) -> u64 {
    cost_of(packet.len())
}

pub(super) fn cost_of(bytes: usize) -> u64 {
    1 + bytes as u64 / 128
}

/// What a packet costs once it is signed to be forwarded: its envelope takes under 256 bytes.
pub(super) fn forwarding_cost(packet: &[u8]) -> u64 {
    cost(packet) + 2 + SIGNATURE_COST
}
