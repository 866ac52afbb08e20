//! The packets of voice. The protocol never looks inside a frame.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::proto::limits::{MAX_SPEECH_FRAMES, MAX_VOICE_FRAME};

/// Counts a speaker's frames. It leaps ahead at each pause.
pub(crate) type FrameNumber = u64;

/// Centuries of speech, and far short of what would overflow.
const LAST_FRAME: FrameNumber = 1 << 48;

/// The number of the first frame, a bit for each frame that is quiet, and frames in a row.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Speech(pub FrameNumber, pub u16, pub Vec<ByteBuf>);

impl Speech {
    pub(super) fn is_within_limits(&self) -> bool {
        let Self(first, _, frames) = self;
        *first < LAST_FRAME
            && frames.len() <= MAX_SPEECH_FRAMES
            && frames.iter().all(|frame| frame.len() <= MAX_VOICE_FRAME)
    }
}
