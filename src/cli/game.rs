//! `hobnob game`: makes a scripted game's folder, and tests one.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Failure;
use crate::bot::trial;
use crate::games::script::Script;
use crate::games::script::library::{PARTY_GAMES, TEMPLATES};
use crate::games::script::source::FILE;
use crate::world::World;

#[derive(clap::Subcommand)]
pub enum GameCommand {
    /// Make a folder with a game in it, to change as you like
    New {
        folder: PathBuf,
        /// What to begin with
        #[arg(long, value_name = "NAME", default_value = TEMPLATES[0].name)]
        #[arg(value_parser = Vec::from_iter(TEMPLATES.iter().chain(&PARTY_GAMES).map(|it| it.name)))]
        template: String,
    },
    /// Have bots play a game on a poor line, with crashes and latecomers
    Test {
        /// The game's folder, or its file
        folder: PathBuf,
        /// How many bots begin it [default: 4, or as many as it needs]
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(3..=32))]
        players: Option<u8>,
        /// Another number gives another game
        #[arg(long, value_name = "N", default_value_t = 1)]
        seed: u64,
        /// A Tiled map to play on, in place of the town
        #[arg(long, value_name = "FILE")]
        map: Option<PathBuf>,
    },
}

/// # Errors
/// If a file can't be used, or the game fails its test.
pub fn run(command: GameCommand) -> Result<(), Failure> {
    let line = match command {
        GameCommand::New { folder, template } => create(&folder, &template)?,
        GameCommand::Test { folder, players, seed, map } => {
            let script = Script::read(&folder).map_err(Failure::new)?;
            let world = Arc::new(map.map_or_else(|| Ok(World::town()), World::load)?);
            let passed =
                trial::run(&script, world, players.map(Into::into), seed).map_err(|failure| {
                    Failure::new(format!("{}: {failure}", Script::file_of(&folder).display()))
                })?;
            let ending = if passed.games_ended > 0 {
                "It came to an end"
            } else {
                "It never called `finish`"
            };
            format!(
                "{} bots played for {} s of simulated time, met no mistake, and agreed. {ending}.",
                passed.players, passed.seconds
            )
        }
    };
    writeln!(io::stdout(), "{line}").map_err(Failure::unprinted)
}

fn create(folder: &Path, template: &str) -> Result<String, Failure> {
    let mut all = TEMPLATES.iter().chain(&PARTY_GAMES);
    let (text, path) =
        (all.find(|it| it.name == template).map_or("", |it| it.text), folder.join(FILE));
    let written = fs::create_dir_all(folder)
        .and_then(|()| File::create_new(&path)?.write_all(text.as_bytes()));
    written.map_err(|error| {
        Failure::new(format!("can't make {}: {error}; give a new folder", path.display()))
    })?;
    Ok(format!("Made {}. To play it: hobnob play --game {}", path.display(), folder.display()))
}
