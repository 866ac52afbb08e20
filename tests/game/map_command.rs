//! `hobnob map`, as a script sees it.

use std::process::{Command, Output};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::sketch::*;

fn hobnob_map(text: &str, arguments: &[&str]) -> (Output, TempDir) {
    let folder = tempfile::tempdir().expect("a temporary folder");
    for (name, bytes) in [("map.tmx", text.as_bytes()), ("tiles.png", &sheet())] {
        std::fs::write(folder.path().join(name), bytes).expect("the folder is ours");
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_hobnob"));
    let output = command.arg("map").args(arguments).current_dir(&folder).output();
    (output.expect("the binary runs"), folder)
}

#[test]
fn check_prints_its_findings_as_json_and_fails_with_the_map() {
    let nowhere = "map.tmx: door 7 \"a\": it leads nowhere: map.tmx has no object named \"b\"";
    for (objects, errors, status) in
        [(String::new(), vec![], 0), (door("a", 0, 0, "", "b"), vec![nowhere], 1)]
    {
        let (output, _) = hobnob_map(&yard(&objects), &["check", "map.tmx", "--json"]);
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
        hobnob_map(&map(2, &unfinished), &["render", "map.tmx", "--out", "a.png"]);
    assert!(output.status.success(), "{output:?}");
    let drawn = image::open(folder.path().join("a.png")).unwrap().into_rgba8();
    assert!(drawn == picture(&load(&map(2, &tiles))));
}

#[test]
fn render_of_a_missing_map_fails_and_writes_nothing() {
    let (output, folder) = hobnob_map("", &["render", "gone.tmx", "--out", "a.png"]);
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("gone.tmx: there is no such file"));
    assert!(!folder.path().join("a.png").exists());
}
