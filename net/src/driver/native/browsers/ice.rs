//! Reads the ICE check with which a page begins a connection.

use str0m::ice::StunMessage;

use super::crypto::stun_hmac;
use crate::driver::rtc::LISTENER_UFRAG;

/// A page's is under 40.
const MAX_UFRAG_BYTES: usize = 64;

/// Our username fragment and the page's, from one of a page's checks.
pub(super) fn ufrags(packet: &[u8]) -> Option<[String; 2]> {
    let message = StunMessage::parse(packet).ok().filter(StunMessage::is_binding_request)?;
    let (ours, theirs) = message.split_username()?;
    let is_a_pages = ours.starts_with(LISTENER_UFRAG)
        && ours.len().max(theirs.len()) <= MAX_UFRAG_BYTES
        && message.verify(ours.as_bytes(), stun_hmac);
    is_a_pages.then(|| [ours, theirs].map(str::to_owned))
}
