//! `hobnob game` and `--game`.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::process::{Process, now_ms, scripts, t_ms};

fn offering(folder: &Path) -> Process {
    Process::bot(&["--game", folder.to_str().unwrap(), "--trace"])
}

#[test]
fn a_new_game_passes_its_test_until_it_has_a_mistake_and_is_never_written_over() {
    let parent = tempfile::tempdir().unwrap();
    let (folder, file) = (parent.path().join("my quiz"), parent.path().join("my quiz/game.lua"));
    let game = |verb, more: &[&str]| {
        Process::start(&[&["game", verb, folder.to_str().unwrap()], more].concat())
    };
    assert!(game("test", &[]).ends_with(1).stderr().contains("can't read"));
    game("new", &["--template", "quiz"]).ends_with(0);
    game("test", &[]).ends_with(0).has_printed("It came to an end");

    let wrong = fs::read_to_string(&file).unwrap().replace("add_score", "add_scores");
    fs::write(&file, &wrong).unwrap();
    let said = game("test", &[]).ends_with(1).stderr();
    assert!(said.contains("game.lua: Line 35: There is nothing called `add_scores`"), "{said}");
    game("new", &["--template", "tag"]).ends_with(1);
    assert_eq!(fs::read_to_string(&file).unwrap(), wrong);
}

#[test]
fn bots_play_what_is_offered_and_follow_each_save_that_loads() {
    let folder = tempfile::tempdir().unwrap();
    scripts::save(folder.path(), "first", "");
    let author = offering(folder.path());
    let guests = [(); 2].map(|()| Process::bot(&["--peer", &author.address(), "--trace"]));
    let all_play = |name: &str, since| {
        for bot in guests.iter().chain([&author]) {
            bot.wait_for("match", |it| it["state"] == json!({ "name": name }) && t_ms(it) > since);
        }
    };
    all_play("first", 0);
    scripts::save(folder.path(), "second", "if");
    author.says("game.lua: Line 3");
    all_play("first", now_ms());
    scripts::save(folder.path(), "third", "");
    all_play("third", 0);
}

#[test]
fn a_map_sends_the_game_behind_its_door() {
    let folder = tempfile::tempdir().unwrap();
    scripts::save(folder.path(), "mine", "");
    let (map, game) = (folder.path().join("map.tmj"), folder.path().join("game.lua"));
    let properties = [json!({ "name": "rules", "type": "file", "value": "game.lua" })];
    let text = json!({ "width": 20, "height": 20, "tilewidth": 16, "tileheight": 16, "layers": [], "properties": properties });
    fs::write(&map, text.to_string()).unwrap();
    let flags = ["--map", map.to_str().unwrap(), "--count", "2"];
    assert!(Process::bot(&flags).ends_with(1).stderr().contains("-- hobnob game 1"));

    fs::write(&game, format!("-- hobnob game 1\n{}", fs::read_to_string(&game).unwrap())).unwrap();
    let hosts = Process::bot(&flags);
    let guest = Process::bot(&["--invite", &hosts.invite(), "--trace"]);
    guest.wait_for("match", |it| it["state"] == json!({ "name": "mine" }));
}

#[test]
#[cfg(target_os = "linux")]
fn a_script_that_runs_away_is_stopped_under_a_cap_on_memory_and_the_room_plays_on() {
    use crate::process::{BINARY, QUIC_ON_LOOPBACK};

    let folder = tempfile::tempdir().unwrap();
    scripts::save(folder.path(), "harmless", "");
    let author = offering(folder.path());
    let third = Process::bot(&["--peer", &author.address()]);
    let mut capped = std::process::Command::new("sh");
    capped.args([
        "-c",
        r#"ulimit -d 200000 && exec "$@""#,
        "sh",
        BINARY,
        "bot",
        "--trace",
        "--events",
        "--no-mdns",
    ]);
    let victim = Process::spawn(capped.args([
        "--name",
        "Victim",
        "--listen",
        QUIC_ON_LOOPBACK,
        "--peer",
        &author.address(),
    ]));
    victim.wait_for("match", |it| it["phase"] == "playing");
    for (name, body, words) in scripts::RUNAWAYS {
        let since = now_ms();
        scripts::save(folder.path(), name, body);
        let mistake = victim.wait_for("mistake", |it| t_ms(it) > since);
        assert!(mistake["text"].as_str().unwrap().contains(words), "{name}: {mistake}");
        author.ms_until("shown", &victim, t_ms(&mistake));
    }
    assert!([&author, &third, &victim].iter().all(|bot| bot.events("left").is_empty()));
}
