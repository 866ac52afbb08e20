//! omnilua, in the shape that `vm.rs` expects.

use omnilua::{Error, LuaString, Table};
pub use omnilua::{Function, Lua, Result, Value};

#[link(wasm_import_module = "page")]
unsafe extern "C" {
    pub safe fn millis() -> f64;
    /// Throws this text, which ends the instance.
    safe fn stop(text: *const u8, length: usize) -> !;
}

pub fn open() -> Result<Lua> {
    let lua = Lua::try_new()?;
    lua.set_capture_tracebacks(true);
    Ok(lua)
}

/// omnilua ignores an error in a hook, so the page ends the call instead.
pub fn set_hook(
    lua: &Lua,
    period: u32,
    check: impl Fn() -> std::result::Result<(), &'static str> + 'static,
) -> Result<()> {
    let traceback: Function = lua.load("return debug.traceback").eval()?;
    let hook = lua.create_function(move |_, ()| {
        if let Err(why) = check() {
            let text: String = traceback.call(why).unwrap_or_else(|_| why.into());
            stop(text.as_ptr(), text.len());
        }
        Ok(())
    })?;
    let set: Function = lua.load("return debug.sethook").eval()?;
    set.call((hook, "", i64::from(period)))
}

/// With its traceback.
pub fn describe(error: Error) -> String {
    format!(
        "{}\n{}",
        error.as_lua_error().message_lossy(),
        error.traceback_lossy().unwrap_or_default()
    )
}

pub fn text_of(text: &LuaString) -> String {
    String::from_utf8_lossy(&text.as_bytes().unwrap_or_default()).into()
}

pub fn entries(table: &Table) -> impl Iterator<Item = Result<(Value, Value)>> {
    let (entries, error) = match table.raw_pairs() {
        Ok(entries) => (entries, None),
        Err(error) => (Vec::new(), Some(Err(error))),
    };
    entries.into_iter().map(Ok).chain(error)
}
