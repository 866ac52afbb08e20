//! `hobnob map` and `--map`, as a script sees them.

use std::process::{Command, Output};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::sketch::*;

fn hobnob(text: &str, arguments: &[&str]) -> (Output, TempDir) {
    let folder = tempfile::tempdir().expect("a temporary folder");
    for (name, bytes) in [("map.tmx", text.as_bytes()), ("tiles.png", &sheet())] {
        std::fs::write(folder.path().join(name), bytes).expect("the folder is ours");
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_hobnob"));
    let output = command.args(arguments).current_dir(&folder).output();
    (output.expect("the binary runs"), folder)
}

#[test]
fn check_prints_its_findings_as_json_and_fails_with_the_map() {
    let nowhere = "map.tmx: door 7 \"a\": it leads nowhere: map.tmx has no object named \"b\"";
    for (objects, errors, status) in
        [(String::new(), vec![], 0), (door("a", 0, 0, "", "b"), vec![nowhere], 1)]
    {
        let (output, _) = hobnob(&yard(&objects), &["map", "check", "map.tmx", "--json"]);
        let expected =
            json!({"ok": status == 0, "width": 20, "height": 20, "errors": errors, "warnings": []});
        assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap(), expected);
        assert_eq!(output.status.code(), Some(status));
    }
}

#[test]
fn render_draws_what_the_game_does_even_before_the_doors_are_right() {
    let tiles = layer("", "1,0,3,4");
    let unfinished = format!("{tiles}<objectgroup>{}</objectgroup>", door("a", 0, 0, "", "b"));
    let (output, folder) =
        hobnob(&map(2, &unfinished), &["map", "render", "map.tmx", "--out", "a.png"]);
    assert!(output.status.success(), "{output:?}");
    let drawn = image::open(folder.path().join("a.png")).unwrap().into_rgba8();
    assert!(drawn == picture(&load(&map(2, &tiles))));
}

#[test]
fn render_of_a_missing_map_fails_and_writes_nothing() {
    let (output, folder) = hobnob("", &["map", "render", "gone.tmx", "--out", "a.png"]);
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("gone.tmx: there is no such file"));
    assert!(!folder.path().join("a.png").exists());
}

#[test]
fn playing_a_map_with_several_faults_names_the_first_and_the_way_to_the_rest() {
    let doors = door("a", 0, 0, "", "attic") + &door("b", 50, 0, "", "cellar");
    let bot = ["bot", "--map", "map.tmx", "--no-mdns", "--listen", "/ip4/127.0.0.1/tcp/0"];
    let (output, _) = hobnob(&yard(&doors), &[&bot[..], &["--seconds", "0"]].concat());
    assert_eq!(output.status.code(), Some(1));
    let error = String::from_utf8_lossy(&output.stderr);
    assert!(error.ends_with("\"attic\"; `hobnob map check` lists more\n"), "{error}");
}
