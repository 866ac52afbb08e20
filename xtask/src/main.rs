//! `cargo xtask`: builds the page, which takes more than Cargo can do by itself.

mod toolchain;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use data_encoding::BASE64;
use lzma_rust2::{LzipOptions, LzipWriter};
use sha2::{Digest, Sha256};
use wasm_bindgen_cli_support::Bindgen;

use crate::toolchain::{TARGET, Toolchain};

const USAGE: &str = "usage:
  cargo xtask web                    target/release/hobnob with the page inside, and target/web
  cargo xtask page                   only target/web
  cargo xtask page --example NAME    an example as a page, in target/web-NAME
  cargo xtask clippy                 lint all that is built for the browser";

/// The most that a guest fetches before play.
const MAX_PAGE_BYTES: u64 = 3_000_000;

/// Its dictionary of 8 MiB holds the whole game. A higher one would only take more of a phone's memory.
const PRESET: u32 = 6;

fn main() -> Result<()> {
    env::set_current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))?;
    let target = std::path::absolute(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))?;
    let args: Vec<String> = env::args().skip(1).collect();
    match Vec::from_iter(args.iter().map(String::as_str))[..] {
        ["web"] => {
            let page = page(&target, None)?;
            // To name a package would choose other features than a plain release build has, and so
            // build its dependencies again.
            let build = ["build", "--release", "--locked", "--bin", "hobnob"];
            run(Command::new(env!("CARGO")).args(build).env("HOBNOB_PAGE", page))
        }
        ["page"] => page(&target, None).map(drop),
        ["page", "--example", name] => page(&target, Some(name)).map(drop),
        ["clippy"] => {
            let what = ["--bin", "hobnob", "--example", "cursors", "--", "-D", "warnings"];
            let toolchain = Toolchain::get(&target)?;
            run(toolchain.cargo("clippy", "hobnob").args(what))?;
            run(toolchain.cargo("clippy", "hobnob-lua").args(["--", "-D", "warnings"]))
        }
        _ => bail!(USAGE),
    }
}

/// Builds the game or an example as static files, and returns their folder.
fn page(target: &Path, example: Option<&str>) -> Result<PathBuf> {
    let toolchain = Toolchain::get(target)?;
    let (what, wasm, folder) = match example {
        Some(name) => (["--example", name], format!("examples/{name}"), format!("web-{name}")),
        None => (["--bin", "hobnob"], "hobnob".to_owned(), "web".to_owned()),
    };
    run(toolchain.cargo("build", "hobnob").args(["--profile", "web"]).args(what))?;
    run(toolchain.cargo("build", "hobnob-unpack").args(["--profile", "web"]))?;
    run(toolchain.cargo("build", "hobnob-codec").args(["--profile", "web"]))?;
    run(toolchain.cargo("build", "hobnob-lua").args(["--profile", "web"]))?;
    let built = toolchain.target_dir().join(TARGET).join("web");
    let wasm = built.join(wasm).with_extension("wasm");
    let mut bindgen = Bindgen::new();
    bindgen.input_path(wasm).out_name("game").web(true)?.typescript(false);
    let bound = toolchain.target_dir().join("bound");
    bindgen.remove_name_section(true).remove_producers_section(true).generate(&bound)?;

    let mut files = vec![
        ("index.html", fs::read("web/index.html")?),
        ("page.js", fs::read("web/page.js")?),
        ("game.js", fs::read(bound.join("game.js"))?),
        ("game.bin", packed(&bound.join("game_bg.wasm"))?),
        ("unpack.bin", fs::read(built.join("hobnob_unpack.wasm"))?),
        ("voice.js", fs::read("voice/page/voice.js")?),
        ("microphone.js", fs::read("voice/page/microphone.js")?),
        ("manifest.json", fs::read("web/manifest.json")?),
        ("icon.png", fs::read("web/icon.png")?),
    ];
    let mut later = vec![
        ("codec.bin", fs::read(built.join("hobnob_codec.wasm"))?),
        ("lua.bin", packed(&built.join("hobnob_lua.wasm"))?),
    ];
    let mut longest_language = 0;
    for name in ["de.po", "es.po", "fr.po", "ja.po", "pt.po"] {
        let bytes = fs::read(Path::new("src/language").join(name))?;
        longest_language = longest_language.max(bytes.len() as u64);
        later.push((name, bytes));
    }
    // An example is being worked on, so a reload must show its latest build.
    if example.is_none() {
        files.push(("worker.js", service_worker(&files, &later)?.into()));
    }
    let folder = target.join(folder);
    fs::create_dir_all(&folder)?;
    for (name, bytes) in files.iter().chain(&later) {
        // A file that is written anew has Cargo build the binary anew.
        if fs::read(folder.join(name)).ok().as_ref() != Some(bytes) {
            fs::write(folder.join(name), bytes)?;
        }
    }
    // It is the user's to fill.
    fs::File::options().append(true).create(true).open(folder.join("rendezvous.txt"))?;
    let size: u64 = files.iter().map(|(_, bytes)| bytes.len() as u64).sum();
    println!(
        "{}: {size} bytes before play, and at most {longest_language} for a language",
        folder.display()
    );
    if size + longest_language > MAX_PAGE_BYTES {
        eprintln!("warning: that is past the {MAX_PAGE_BYTES} bytes that the page should keep to");
    }
    Ok(folder)
}

fn packed(path: &Path) -> Result<Vec<u8>> {
    let mut packer = LzipWriter::new(Vec::new(), LzipOptions::with_preset(PRESET));
    packer.write_all(&fs::read(path)?)?;
    Ok(packer.finish()?)
}

/// The script that keeps exactly these files in a browser's cache, and the `later` ones once they have been needed.
fn service_worker(files: &[(&str, Vec<u8>)], later: &[(&str, Vec<u8>)]) -> Result<String> {
    let hash = |bytes: &[u8]| BASE64.encode(&Sha256::digest(bytes));
    let mut script = fs::read_to_string("web/worker.js")?;
    for (list, files) in [("HASHES", files), ("LATER", later)] {
        let hashes =
            files.iter().map(|(name, bytes)| format!("{name:?}: \"sha256-{}\"", hash(bytes)));
        let filled = format!("{list} = {{ {} }}", Vec::from_iter(hashes).join(", "));
        script = script.replace(&format!("{list} = {{}}"), &filled);
    }
    Ok(script.replace("@VERSION@", &hash(script.as_bytes())))
}

fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let status = command.status().with_context(|| format!("can't start {program}"))?;
    ensure!(status.success(), "{program} failed");
    Ok(())
}
