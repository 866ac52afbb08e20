//! Scripted games in Chromium.

use serde_json::json;

use crate::browser::{WEB, link, party};
use crate::chromium::{Browser, PHONE};
use crate::network::Lab;
use crate::play::{all_see_all, measured};
use crate::process::{now_ms, scripts, t_ms};

/// The heap in megabytes, and each module's memory in pages of 64 KiB.
const MEMORY_CAP: &str = "--js-flags=--max-old-space-size=128 --wasm-max-mem-pages=2048";

const HAS_ENGINE: &str =
    "performance.getEntriesByType('resource').some(({ name }) => name.endsWith('lua.bin'))";
const KEEP_LONGEST_TASK: &str = "window.longest = 0; new PerformanceObserver((tasks) => {
    longest = Math.max(longest, ...tasks.getEntries().map((it) => it.duration));
}).observe({ type: 'longtask' })";

#[test]
#[ignore = "needs root, Chromium and the page"]
fn a_browser_stops_a_script_that_runs_away_under_a_cap_on_memory_and_plays_on() {
    let (lab, folder) = (Lab::new(), tempfile::tempdir().unwrap());
    let [laptop, phone] = party(&lab);
    scripts::save(folder.path(), "harmless", "");
    let game = folder.path().to_str().unwrap();
    let author = laptop.bot(&[WEB[0], WEB[1], "--game", game, "--count", "2"]);
    let victim = Browser::start(&phone, PHONE, &[MEMORY_CAP]);
    victim.open(&format!("{}&name=Victim&play&trace", link(&author)));
    victim.player.sees(&author);
    victim.screenshot("phone-asked-to-join");
    assert_eq!(victim.evaluate(HAS_ENGINE), false);
    victim.press("Join");
    victim.player.wait_for("match", |it| it["state"] == json!({ "name": "harmless" }));
    assert_eq!(victim.evaluate(HAS_ENGINE), true);

    victim.evaluate(KEEP_LONGEST_TASK);
    for (name, body, words) in scripts::RUNAWAYS {
        let since = now_ms();
        victim.evaluate("longest = 0");
        scripts::save(folder.path(), name, body);
        let mistake = victim.player.wait_for("mistake", |it| t_ms(it) > since);
        assert!(mistake["text"].as_str().unwrap().contains(words), "{name}: {mistake}");
        assert!(words != "too long" || mistake["line"] == 3, "{name}: {mistake}");
        victim.settle();
        let longest = victim.evaluate("Math.round(longest)").as_i64().unwrap();
        measured(&format!("the page stood still for {name}"), longest);
    }
    victim.screenshot("phone-game-stopped");
    let since = now_ms();
    scripts::save(folder.path(), "mended", "");
    victim.player.wait_for("match", |it| it["state"] == json!({ "name": "mended" }));
    measured("from a save to the page's first report of the new game", now_ms() - since);
    all_see_all(&[&author, &victim.player]);
    assert!(author.events("left").is_empty());
}
