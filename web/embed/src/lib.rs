//! Puts the page inside the binary. With a build script, each new page would have the whole game
//! compiled again, and not only the file that holds the page.

use proc_macro::TokenStream;

const FILES: [&str; 17] = [
    "index.html",
    "page.js",
    "game.js",
    "game.bin",
    "unpack.bin",
    "voice.js",
    "microphone.js",
    "codec.bin",
    "lua.bin",
    "de.po",
    "es.po",
    "fr.po",
    "ja.po",
    "pt.po",
    "manifest.json",
    "icon.png",
    "worker.js",
];

/// The name and the bytes of each file of the page. `cargo xtask web` names their folder in
/// `HOBNOB_PAGE`; without that the list is empty.
#[proc_macro]
pub fn page(_: TokenStream) -> TokenStream {
    let mut files = String::new();
    if let Some(folder) = std::env::var_os("HOBNOB_PAGE").map(std::path::PathBuf::from) {
        for name in FILES {
            files += &format!("({name:?}, include_bytes!({:?})),", folder.join(name));
        }
    }
    // Cargo watches only the variables that the expanded code names.
    let list = format!("{{ let _ = option_env!(\"HOBNOB_PAGE\"); &[{files}] }}");
    list.parse().expect("every name and path in it is quoted")
}
