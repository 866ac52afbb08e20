//! Files that must not hang the binary or fill its memory, and a name that it has to cut.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use crate::sketch::{map, sheet};

const HOBNOB: &str = env!("CARGO_BIN_EXE_hobnob");
const ALONE: [&str; 3] = ["--no-mdns", "--listen", "/ip4/127.0.0.1/udp/0/quic-v1"];
/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

/// The largest file that is read, less room for what surrounds the filling.
const FILLING_BYTES: usize = (16 << 20) - 1000;
/// Address space for a whole process. The largest legal image alone takes half of it.
const MEMORY_KIB: usize = 512 << 10;

/// Killed when dropped.
struct Running(Child);

impl Running {
    /// `folder` is both the working folder and the one for settings.
    fn start(command: &mut Command, folder: &Path) -> Self {
        command.current_dir(folder).env_clear().env("XDG_CONFIG_HOME", folder);
        Self(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
    }

    fn hobnob(command: &str, flags: &[&str], folder: &Path) -> Self {
        Self::start(Command::new(HOBNOB).arg(command).args(ALONE).args(flags), folder)
    }

    /// Its exit status, and all that it printed.
    fn finish(mut self) -> (Option<i32>, String) {
        let mut both = self.0.stdout.take().unwrap().chain(self.0.stderr.take().unwrap());
        let (sender, printed) = mpsc::channel();
        std::thread::spawn(move || sender.send(std::io::read_to_string(&mut both).unwrap()));
        let printed = printed.recv_timeout(PATIENCE).expect("it should end");
        (self.0.wait().unwrap().code(), printed)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _already_ended = self.0.kill();
        self.0.wait().unwrap();
    }
}

#[track_caller]
fn assert_ends(process: Running, status: i32, words: &str) {
    let (code, printed) = process.finish();
    assert!(code == Some(status) && printed.contains(words), "{code:?}, not {words:?}: {printed}");
}

#[test]
fn a_pipe_is_refused_as_a_key_a_map_a_tileset_or_the_settings() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    std::fs::create_dir(folder.join("hobnob")).unwrap();
    let mkfifo =
        Command::new("mkfifo").args(["pipe", "hobnob/settings.json"]).current_dir(folder).status();
    assert!(mkfifo.unwrap().success());
    std::fs::write(folder.join("map.tmx"), map(2, "").replace("name=\"tiles\"", "source=\"pipe\""))
        .unwrap();
    for (command, flags) in [
        ("bot", &["--identity", "pipe"][..]),
        ("bot", &["--identity", "/dev/null"]),
        ("bot", &["--map", "pipe"]),
        ("bot", &["--map", "map.tmx"]),
        ("doctor", &[]),
    ] {
        assert_ends(Running::hobnob(command, flags, folder), 1, "a pipe or a device");
    }
}

#[test]
fn a_second_process_on_one_key_file_is_told_and_a_crash_frees_it() {
    let folder = tempfile::tempdir().unwrap();
    let key = ["--identity", "me.key"];
    let mut first = Running::hobnob("bot", &[&key[..], &["--events"]].concat(), folder.path());
    let mut lines = BufReader::new(first.0.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains("ready")));

    let another =
        || Running::hobnob("bot", &[&key[..], &["--seconds", "0"]].concat(), folder.path());
    assert_ends(another(), 1, "me.key: another running program is using it");
    drop(first);
    assert_ends(another(), 0, "");
}

#[test]
fn a_long_name_is_cut_with_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    let flags = ["--seconds", "0", "--name", "Maximiliane Featherstonehaugh"];
    let warning = "limit of 24 characters, so it is cut to \"Maximiliane Featherstone\"";
    assert_ends(Running::hobnob("bot", &flags, folder.path()), 0, warning);
}

/// Checks a map under the memory limit, with its `@` replaced by as many `filling` as fit.
#[track_caller]
fn assert_checks(text: &str, filling: &str, status: i32, words: &str) {
    let text = text.replace('@', &filling.repeat(FILLING_BYTES / filling.len()));
    assert_checks_with(&text, &sheet(), status, words);
}

#[track_caller]
fn assert_checks_with(text: &str, image: &[u8], status: i32, words: &str) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("map"), text).unwrap();
    std::fs::write(folder.path().join("tiles.png"), image).unwrap();
    let script = format!("ulimit -v {MEMORY_KIB} && exec \"$0\" map check map");
    let check =
        Running::start(Command::new("/bin/sh").args(["-c", &script, HOBNOB]), folder.path());
    assert_ends(check, status, words);
}

fn json(fields: &str) -> String {
    format!(r#"{{"width":2,"height":2,"tilewidth":16,"tileheight":16,{fields}}}"#)
}

#[test]
fn millions_of_layers_or_objects_are_refused_in_little_memory() {
    assert_checks(&json(r#""layers":[@{}]"#), r#"{"a":0},"#, 1, "it has no data");
    let objects = json(r#""layers":[{"type":"objectgroup","objects":[@{}]}]"#);
    assert_checks(&objects, "{},", 1, "limit of 100000 objects");
}

#[test]
fn a_map_with_millions_of_parts_that_no_limit_counts_loads_in_little_memory() {
    assert_checks(&json(r#""properties":[@{}]"#), r#"{"name":"a"},"#, 0, "ok");
    let frames = r#""tilesets":[{"image":"tiles.png","tilewidth":16,"tileheight":16,
        "tiles":[{"animation":[@{}]}]}]"#;
    assert_checks(&json(frames), "{},", 0, "ok");
    assert_checks(&map(2, "@"), r#"<a b="" c="" d=""/>"#, 0, "ok");
}

#[test]
fn xml_that_is_past_a_limit_is_not_called_damaged() {
    assert_checks(&map(2, "@"), "<a/>", 1, "past the limit of 2100000 nodes");
    let prefixes: String = (0..30).map(|number| format!(r#" xmlns:n{number}="u""#)).collect();
    let text = map(2, &format!("<group{prefixes}>@</group>"));
    assert_checks(&text, r#"<a xmlns:z="u"/>"#, 1, "past the limit of 16 namespaces");
}

#[test]
fn a_png_of_16_bits_takes_no_more_memory_than_one_of_8() {
    let (side, mut image) = (7000, Vec::new());
    let mut encoder = png::Encoder::new(&mut image, side, side);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_depth(png::BitDepth::Sixteen);
    encoder.set_compression(png::Compression::Fastest);
    let mut writer = encoder.write_header().unwrap();
    let mut black = std::io::repeat(0).take(8 * u64::from(side * side));
    std::io::copy(&mut black, &mut writer.stream_writer().unwrap()).unwrap();
    writer.finish().unwrap();
    assert_checks_with(&map(2, "").replace("=\"16\"", "=\"999\""), &image, 0, "ok");
}
