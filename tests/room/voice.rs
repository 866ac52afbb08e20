//! Bots that speak and hear.

use std::f32::consts::TAU;
use std::path::Path;

use serde_json::json;

use crate::process::wav::{ends_with_part_of, ends_with_silence, levels};
use crate::process::{Process, comes_true};

/// Hums syllables of uneven length, whose rhythm follows from `pace`.
fn hum(path: &Path, pace: f32) -> &str {
    let format = hound::WavSpec {
        channels: 1,
        sample_rate: 22_050,
        bits_per_sample: 16,
        sample_format: hound::SampleFormat::Int,
    };
    let (mut file, mut phase) = (hound::WavWriter::create(path, format).unwrap(), 0.0);
    for time in (0..4 * 22_050).map(|at| at as f32 / 22_050.0) {
        phase = (phase + (150.0 + 40.0 * (time * 9.0).sin()) * TAU / 22_050.0) % TAU;
        let wave: f32 = (1..12_u8).map(f32::from).map(|it| (phase * it).sin() / it).sum();
        let syllable = (TAU * (pace * time + 0.4 * (time * pace).sin())).sin().max(0.0);
        file.write_sample((5000.0 * wave * syllable) as i16).unwrap();
    }
    file.finalize().unwrap();
    path.to_str().unwrap()
}

#[test]
fn a_bot_hears_the_one_beside_it_and_nothing_of_one_in_another_map() {
    let folder = tempfile::tempdir().unwrap();
    let [near, far, heard] =
        ["near.wav", "far.wav", "heard.wav"].map(|name| folder.path().join(name));
    let mut listener = Process::bot(&["--hear", heard.to_str().unwrap()]);
    let peer = listener.address();
    let elsewhere =
        Process::bot(&["--peer", &peer, "--speak", hum(&far, 4.1), "--start", "columns"]);
    listener.sees(&elsewhere);
    let before = levels(&heard).len();
    assert!(comes_true(|| levels(&heard).len() > before + 200));
    assert!(levels(&heard).iter().all(|level| *level == 0.0));

    let mut beside = Process::bot(&["--peer", &peer, "--speak", hum(&near, 2.3)]);
    assert!(comes_true(|| ends_with_part_of(&levels(&heard), &levels(&near))));
    assert!(!ends_with_part_of(&levels(&heard), &levels(&far)));
    beside.crash();
    assert!(comes_true(|| ends_with_silence(&levels(&heard), 1)));
    listener.crash();
    assert!(levels(&heard).len() > before + 400, "a bot that is killed leaves a sound file");
}

#[test]
fn a_map_with_a_stage_is_heard_from_afar_and_one_with_a_table_is_not() {
    let folder = tempfile::tempdir().unwrap();
    let said = folder.path().join("said.wav");
    hum(&said, 2.3);
    for (class, easel_x, is_heard) in
        [("stage", 900, true), ("area", 900, false), ("table", 120, false), ("area", 120, true)]
    {
        let objects = json!([
            { "id": 1, "type": "spawn", "x": 40, "y": 40, "width": 8, "height": 8 },
            { "id": 2, "type": class, "x": 20, "y": 20, "width": 40, "height": 40 },
            { "id": 3, "x": easel_x, "y": 30, "properties": [{ "name": "game", "value": "easel" }] },
        ]);
        let layers = [json!({ "type": "objectgroup", "objects": objects })];
        let map = json!({ "width": 64, "height": 8, "tilewidth": 16, "tileheight": 16, "layers": layers });
        let [path, heard] =
            ["tmj", "wav"].map(|it| folder.path().join(format!("{class}{easel_x}.{it}")));
        std::fs::write(&path, map.to_string()).unwrap();
        let both = ["--map", path.to_str().unwrap(), "--walk", "still"];
        let speaker = Process::bot(&[&both[..], &["--speak", said.to_str().unwrap()]].concat());
        let flags =
            ["--peer", &speaker.address(), "--start", "easel", "--hear", heard.to_str().unwrap()];
        let listener = Process::bot(&[&both[..], &flags].concat());
        listener.sees(&speaker);
        let before = levels(&heard).len();
        assert!(comes_true(|| match is_heard {
            true => ends_with_part_of(&levels(&heard), &levels(&said)),
            false => levels(&heard).len() > before + 150,
        }));
        assert_eq!(levels(&heard).iter().any(|level| *level > 0.0), is_heard, "{class} {easel_x}");
    }
}

#[test]
fn a_sound_file_that_will_not_do_is_named_with_the_reason() {
    let folder = tempfile::tempdir().unwrap();
    let [text, empty, missing] =
        ["text.wav", "empty.wav", "no/such.wav"].map(|name| folder.path().join(name));
    std::fs::write(&text, "hello, this is no sound at all").unwrap();
    let header = std::fs::read(hum(&empty, 1.0)).unwrap();
    std::fs::write(&empty, &header[..44]).unwrap();
    for (flag, path, why) in [
        ("--speak", &text, "RIFF"),
        ("--speak", &empty, "no sound"),
        ("--speak", &missing, "can't speak"),
        ("--hear", &missing, "can't write"),
    ] {
        let said = Process::bot(&[flag, path.to_str().unwrap()]).ends_with(1).stderr();
        assert!(said.contains(why) && said.contains(path.to_str().unwrap()), "{said}");
    }
}
