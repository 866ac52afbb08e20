//! The little of NIP-01 that we speak: one subscription, and ephemeral events on its topic.

use data_encoding::HEXLOWER;
use k256::schnorr::SigningKey;
use miniserde::json::{self, Value};
use sha2::{Digest, Sha256};

use crate::proto::WallTime;

/// Relays pass on kinds from 20,000 to 29,999, and don't keep them.
const KIND: u32 = 24_626;
const SUBSCRIPTION: &str = "room";

/// Several times our largest event.
pub(super) const MAX_TEXT_BYTES: usize = 16 * 1024;

/// What a relay says.
#[derive(Debug, PartialEq)]
pub(super) enum Said {
    /// An event's content. Its Nostr signature proves nothing to us, so it is not checked.
    Event(String),
    /// All that follows is new.
    Subscribed,
    /// It has refused an event or the subscription, for this reason.
    Refused(String),
    Other,
}

impl Said {
    pub fn parse(text: &str) -> Option<Self> {
        let parts: Vec<Value> = json::from_str(text).ok()?;
        let text_of = |value: Option<&Value>| match value? {
            Value::String(text) => Some(text.clone()),
            _ => None,
        };
        let reason = text_of(parts.last()).unwrap_or_default();
        // These two say only that it had the event already, or that nobody was listening.
        let is_harmless = ["duplicate:", "mute:"].iter().any(|it| reason.starts_with(it));
        Some(match (text_of(parts.first())?.as_str(), parts.get(2)) {
            ("EVENT", Some(Value::Object(event))) => Self::Event(text_of(event.get("content"))?),
            ("EOSE", _) => Self::Subscribed,
            ("CLOSED", _) => Self::Refused(reason),
            ("OK", Some(Value::Bool(false))) if !is_harmless => Self::Refused(reason),
            _ => Self::Other,
        })
    }
}

/// Writes to one topic, under a key that is made for this visit alone.
pub(super) struct Author {
    key: SigningKey,
    topic: String,
}

impl Author {
    pub fn new(topic: &[u8]) -> Self {
        let key = loop {
            if let Ok(key) = SigningKey::from_slice(&rand::random::<[u8; 32]>()) {
                break key;
            }
        };
        Self { key, topic: HEXLOWER.encode(topic) }
    }

    /// It names no time, since our clock may be wrong. Some relays take a limit of 0 for an error.
    pub fn subscription(&self) -> String {
        format!(
            r##"["REQ","{SUBSCRIPTION}",{{"kinds":[{KIND}],"#x":["{}"],"limit":1}}]"##,
            self.topic
        )
    }

    pub fn event(&self, time: WallTime, content: &str) -> Option<String> {
        let key = HEXLOWER.encode(&self.key.verifying_key().to_bytes());
        let (seconds, content) = (time.millis() / 1000, json::to_string(content));
        let tags = format!(r#"[["x","{}"]]"#, self.topic);
        let id = Sha256::digest(format!(r#"[0,"{key}",{seconds},{KIND},{tags},{content}]"#));
        let signature = HEXLOWER.encode(&self.key.sign_raw(&id, &rand::random()).ok()?.to_bytes());
        let id = HEXLOWER.encode(&id);
        let author =
            format!(r#""id":"{id}","pubkey":"{key}","sig":"{signature}","created_at":{seconds}"#);
        Some(format!(r#"["EVENT",{{{author},"kind":{KIND},"tags":{tags},"content":{content}}}]"#))
    }
}
