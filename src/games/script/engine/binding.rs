//! Lua 5.4 itself, for the program. Its allocator refuses whatever would pass the limit.

use std::sync::LazyLock;
use std::time::Instant;

use mlua::{Error, HookTriggers, LuaOptions, LuaString, StdLib, Table, VmState};
pub use mlua::{Function, Lua, Result, Value};

const MAX_MEMORY: usize = 8 << 20;

pub fn open() -> Result<Lua> {
    let lua = Lua::new_with(StdLib::MATH | StdLib::STRING | StdLib::TABLE, LuaOptions::default())?;
    lua.set_memory_limit(MAX_MEMORY)?;
    Ok(lua)
}

pub fn set_hook(
    lua: &Lua,
    period: u32,
    check: impl Fn() -> std::result::Result<(), &'static str> + Send + 'static,
) -> Result<()> {
    let triggers = HookTriggers::new().every_nth_instruction(period);
    lua.set_hook(triggers, move |_, _| check().map(|()| VmState::Continue).map_err(Error::runtime))
}

pub fn millis() -> f64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_secs_f64() * 1000.0
}

/// With its traceback.
pub fn describe(error: Error) -> String {
    match error {
        Error::RuntimeError(text) => text,
        other => other.to_string(),
    }
}

pub fn text_of(text: &LuaString) -> String {
    text.to_string_lossy()
}

pub fn entries(table: &Table) -> impl Iterator<Item = Result<(Value, Value)>> {
    table.pairs()
}
