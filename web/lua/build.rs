//! Gives the module's memory a limit that the browser enforces.

/// The engine's values take several times what Lua's own do, so this is about what a script gets in the program.
const MAX_MEMORY: usize = 32 << 20;

fn main() {
    if std::env::var("CARGO_CFG_TARGET_FAMILY").is_ok_and(|family| family == "wasm") {
        println!("cargo::rustc-link-arg-cdylib=--max-memory={MAX_MEMORY}");
    }
}
