//! `hobnob map`: checks and draws Tiled maps, with the same code that plays them.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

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

/// Runs the command. It fails if the map does.
pub fn run(command: MapCommand) -> ExitCode {
    let outcome = match command {
        MapCommand::Check { file, json } => check(&file, json),
        MapCommand::Render { file, out } => render(&file, &out).map(|()| ExitCode::SUCCESS),
    };
    outcome.unwrap_or_else(|problem| {
        let _unheard = writeln!(std::io::stderr(), "hobnob: {problem}");
        ExitCode::FAILURE
    })
}

fn check(file: &Path, json: bool) -> Result<ExitCode, String> {
    let Report { width, height, errors, warnings } = World::check(file);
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
    writeln!(std::io::stdout(), "{}", lines.join("\n"))
        .map_err(|error| format!("can't print the result: {error}"))?;
    Ok(if ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn render(file: &Path, out: &Path) -> Result<(), String> {
    let picture = World::render_file(file).map_err(|error| error.to_string())?;
    picture
        .save_with_format(out, image::ImageFormat::Png)
        .map_err(|error| format!("can't write {}: {error}", out.display()))
}
