//! Whom a closed door lets in. The organisers decide it, and the links keep to it.

use std::collections::BTreeSet;

use crate::PlayerId;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct GuestList {
    /// Otherwise the rest may knock.
    pub is_locked: bool,
    pub ids: BTreeSet<PlayerId>,
}
