//! `hobnob map`: checks and draws Tiled maps, with the same code that plays them.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::Failure;
use crate::games::Games;
use crate::world::{Report, World};

/// What to do with a map.
#[derive(Debug, clap::Subcommand)]
pub enum MapCommand {
    /// Check that a map, and every map that its doors lead to, can be played
    Check {
        /// A Tiled map: .tmx or .tmj
        file: PathBuf,
        /// Print the result as one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Draw a map as a PNG image
    Render {
        /// A Tiled map: .tmx or .tmj
        file: PathBuf,
        /// Where to write the image
        #[arg(long, value_name = "FILE.png")]
        out: PathBuf,
    },
}

/// Runs the command. A map that fails its check gives a failing status, with the reasons as the result.
///
/// # Errors
/// If the map can't be drawn, or the result can't be written.
pub fn run(command: MapCommand) -> Result<ExitCode, Failure> {
    match command {
        MapCommand::Check { file, json } => check(&file, json),
        MapCommand::Render { file, out } => render(&file, &out).map(|()| ExitCode::SUCCESS),
    }
}

fn check(file: &Path, json: bool) -> Result<ExitCode, Failure> {
    let Report { width, height, errors, warnings } = World::check_for(&Games::town().names(), file);
    let ok = errors.is_empty();
    let lines = if json {
        let result = serde_json::json!({
            "ok": ok, "width": width, "height": height, "errors": errors, "warnings": warnings,
        });
        vec![result.to_string()]
    } else {
        let warnings = warnings.iter().map(|warning| format!("warning: {warning}"));
        let errors = errors.iter().map(|error| format!("error: {error}"));
        let verdict = ok.then(|| format!("{}: ok, {width} by {height} tiles", file.display()));
        warnings.chain(errors).chain(verdict).collect()
    };
    writeln!(std::io::stdout(), "{}", lines.join("\n")).map_err(Failure::unprinted)?;
    Ok(if ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn render(file: &Path, out: &Path) -> Result<(), Failure> {
    let picture = World::render_file(file)?;
    picture
        .save_with_format(out, image::ImageFormat::Png)
        .map_err(|error| Failure::new(format!("can't write {}: {error}", out.display())))
}
