//! Starts `hobnob.exe` from the same folder with no console window, and shows why if it fails.
//!
//! A Windows program either gets a console or can't be waited for by a shell, so a command line and
//! a game need a program each. Only `hobnob.exe` uses the network, so the firewall asks once.

#![windows_subsystem = "windows"]

use std::process::ExitCode;

#[cfg(windows)]
fn main() -> ExitCode {
    use winsafe::{HWND, co::MB, prelude::Handle};

    let Err(reason) = play() else {
        return ExitCode::SUCCESS;
    };
    let _unseen = HWND::NULL.MessageBox(&reason, "hobnob", MB::ICONERROR);
    ExitCode::FAILURE
}

#[cfg(windows)]
fn play() -> Result<(), String> {
    use std::os::windows::process::CommandExt;

    const CREATE_NO_WINDOW: u32 = 0x0800_0000;
    /// An error is one line, and a panic three.
    const LINES_SHOWN: usize = 3;

    let us = std::env::current_exe().map_err(|error| format!("Can't find the game: {error}"))?;
    let game = us.with_file_name("hobnob.exe");
    if game == us {
        return Err("This program only starts hobnob.exe. Give it another name.".into());
    }
    let output = std::process::Command::new(&game)
        .args(std::env::args_os().skip(1))
        .stdout(std::process::Stdio::null())
        .creation_flags(CREATE_NO_WINDOW)
        .output()
        .map_err(|error| {
            let advice = "Extract the whole archive, and keep its files together.";
            format!("Can't start {}: {error}\n\n{advice}", game.display())
        })?;
    let errors = String::from_utf8_lossy(&output.stderr);
    let lines = Vec::from_iter(errors.lines());
    // A game that was ended from outside, as by the Task Manager, has said nothing.
    if output.status.success() || lines.is_empty() {
        return Ok(());
    }
    Err(lines[lines.len().saturating_sub(LINES_SHOWN)..].join("\n"))
}

#[cfg(not(windows))]
fn main() -> ExitCode {
    eprintln!("the launcher is only for Windows; start hobnob itself");
    ExitCode::FAILURE
}
