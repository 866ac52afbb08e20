//! What `--events` prints: one JSON object a line, flushed as it happens.

use std::io::{self, Write};
use std::time::UNIX_EPOCH;

use hobnob_net::PlayerId;
use serde::Serialize;
use serde_json::Value;

#[derive(Serialize)]
struct Line<'a> {
    event: &'a str,
    t_ms: u64,
    me: PlayerId,
    #[serde(flatten)]
    fields: Value,
}

/// Prints an event that `me` reports, with the fields of the object `fields`.
///
/// # Errors
/// If standard output is closed or full.
pub fn emit(me: PlayerId, event: &str, fields: Value) -> io::Result<()> {
    let t_ms = UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
    let mut line = serde_json::to_vec(&Line { event, t_ms, me, fields })?;
    line.push(b'\n');
    let mut stdout = io::stdout().lock();
    stdout.write_all(&line)?;
    stdout.flush()
}
