//! What both ends of speech share.

use std::sync::Arc;

/// The value of a player who listens, and the purpose of speech that is sealed.
pub(super) const VOICE: &str = "hobnob/voice";

#[derive(Clone)]
pub(super) struct Frame {
    pub bytes: Arc<[u8]>,
    pub is_quiet: bool,
}
