//! Scripts that run away.

use std::path::Path;

/// What each does, and a part of the message that stops it.
pub const RUNAWAYS: [(&str, &str, &str); 6] = [
    ("an endless loop", "while true do end", "too long"),
    ("a doubling string", "local text = 'x' while true do text = text .. text end", "memory"),
    // In large pieces, so that the memory runs out long before the time does.
    (
        "a growing table",
        "local all, text = {}, ('x'):rep(60000):rep(16) while true do all[#all + 1] = text .. #all end",
        "memory",
    ),
    ("deep recursion", "local function deeper() return deeper() + 1 end deeper()", "itself"),
    ("a million shapes", "for n = 1, 1000000 do rect(n, n, 1, 1) end", "2000 shapes"),
    (
        "slow steps",
        "local text = ('x'):rep(60000):rep(16) while true do text:upper() end",
        "too long",
    ),
];

/// Saves a game in which a player named Victim does this, a second after the start. Its view is `{ name = NAME }`.
pub fn save(folder: &Path, name: &str, body: &str) {
    let text = format!(
        "function view() return {{ name = '{name}' }} end
        function draw(game, me)
          if name(me) == 'Victim' and now() > 1 then {body} end
        end"
    );
    std::fs::write(folder.join("game.lua"), text).expect("the folder is ours");
}
