//! omnilua, in the shape that `vm.rs` expects.

use omnilua::{Error, LuaError, LuaString, Table};
pub use omnilua::{Function, Lua, Result, Value};

#[link(wasm_import_module = "page")]
unsafe extern "C" {
    pub safe fn millis() -> f64;
}

pub fn open() -> Result<Lua> {
    let lua = Lua::try_new()?;
    lua.set_capture_tracebacks(true);
    Ok(lua)
}

pub fn set_hook(
    lua: &Lua,
    period: u32,
    check: impl Fn() -> std::result::Result<(), &'static str> + 'static,
) -> Result<()> {
    let hook = lua.create_function(move |_, ()| {
        check().map_err(|why| LuaError::runtime(format_args!("{why}")).into())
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
