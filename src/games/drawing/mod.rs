//! Pictures, the paper that they are drawn on, and those that bots know. The easel and scripts share them.

pub mod doodles;
#[cfg(feature = "gui")]
pub mod paper;
pub mod picture;
