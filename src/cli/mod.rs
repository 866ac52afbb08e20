//! The command line. Results go to standard output and all else to standard error; the exit status
//! is 0 for success, 1 for a failure and 2 for wrong usage.

mod bot;
mod doctor;
mod failure;
mod game;
mod join;
mod map;
#[cfg(feature = "gui")]
mod play;
mod rendezvous;
mod sim;
mod stop;

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};
use tracing_subscriber::EnvFilter;

use self::failure::Failure;
use self::stop::Stop;

/// Without `RUST_LOG`. libp2p warns of things that other peers can cause at will.
const DEFAULT_LOG: &str = "hobnob=warn";

/// A pixel town to walk with friends, with no server. With no command, opens the lobby.
#[derive(Parser)]
#[command(
    name = "hobnob",
    version,
    args_conflicts_with_subcommands = true,
    after_help = "Examples:
  hobnob                                    the window, at the lobby
  hobnob play --room friends --name Fox     straight into a room on this network
  hobnob play --host                        a new room, with a link for friends anywhere
  hobnob play --invite CODE                 a friend's room, by its six words or its link
  hobnob play --invite TICKET               the same, by a long invite
  hobnob bot --count 5 --walk wander        some company
  hobnob doctor                             why can't we see each other?

Set RUST_LOG=hobnob=debug for logs."
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten, next_help_heading = "For the lobby")]
    servers: join::ServerArgs,
}

#[derive(Subcommand)]
enum Command {
    Play(play::PlayArgs),
    Bot(bot::BotArgs),
    Rendezvous(rendezvous::RendezvousArgs),
    Sim(sim::SimArgs),
    /// Check or draw a Tiled map
    #[command(
        subcommand,
        after_help = "Examples:
  hobnob map check village.tmx
  hobnob map render village.tmx --out village.png
  hobnob map render village.tmx --walls --out walls.png"
    )]
    Map(map::MapCommand),
    /// Make or test a scripted game
    #[command(
        subcommand,
        after_help = "Examples:
  hobnob game new my-game --template race
  hobnob game test my-game
  hobnob play --game my-game"
    )]
    Game(game::GameCommand),
    Doctor(doctor::DoctorArgs),
    /// Print a script that completes these commands in a shell
    #[command(after_help = "Examples:
  hobnob completions bash > ~/.local/share/bash-completion/completions/hobnob
  hobnob completions fish > ~/.config/fish/completions/hobnob.fish")]
    Completions {
        /// Which shell
        shell: clap_complete::Shell,
    },
}

/// Runs the command that the process's arguments name. `page` is what it serves to browsers.
pub fn run(page: crate::web::Page) -> ExitCode {
    crate::web::PAGE.get_or_init(|| page);
    let result = match Cli::try_parse() {
        Ok(cli) => dispatch(cli),
        Err(help) if help.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            help.exit()
        }
        Err(help) if !help.use_stderr() => help.exit(),
        Err(error) => Err(Failure::usage(one_line(&error))),
    };
    result.unwrap_or_else(|failure| {
        crate::events::note(format!("hobnob: {failure}"));
        failure.exit_code()
    })
}

fn dispatch(Cli { command, servers }: Cli) -> Result<ExitCode, Failure> {
    tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::try_from_default_env().unwrap_or_else(|_| DEFAULT_LOG.into()))
        .with_writer(io::stderr)
        .with_ansi(io::stderr().is_terminal())
        .log_internal_errors(false)
        .init();
    // A crowd of bots, or a busy node, needs more sockets than a shell allows by default.
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        tracing::debug!(%error, "can't raise the limit on open files");
    }
    match command {
        None => play::lobby(servers),
        Some(Command::Play(args)) => play::run(args),
        Some(Command::Bot(args)) => bot::run(args),
        Some(Command::Rendezvous(args)) => rendezvous::run(args),
        Some(Command::Sim(args)) => sim::run(args),
        Some(Command::Map(command)) => return map::run(command),
        Some(Command::Game(command)) => game::run(command),
        Some(Command::Doctor(args)) => doctor::run(args),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "hobnob", &mut script);
            io::stdout().write_all(&script).map_err(Failure::unprinted)
        }
    }?;
    Ok(ExitCode::SUCCESS)
}

/// clap's cause and tips, without its usage block.
fn one_line(error: &clap::Error) -> String {
    let text = error.to_string();
    let is_footer = |part: &&str| part.starts_with("Usage:") || part.starts_with("For more");
    let parts = text.trim_start_matches("error: ").split("\n\n").filter(|part| !is_footer(part));
    let parts = parts.map(|part| part.split_whitespace().collect::<Vec<_>>().join(" "));
    parts.chain(["see --help".to_owned()]).collect::<Vec<_>>().join("; ")
}

#[cfg(not(feature = "gui"))]
mod play {
    use super::Failure;

    /// Open the window, which this build lacks
    #[derive(clap::Args)]
    pub struct PlayArgs {
        #[command(flatten)]
        _join: super::join::JoinArgs,
    }

    pub fn run(_: PlayArgs) -> Result<(), Failure> {
        lobby(super::join::ServerArgs::default())
    }

    pub fn lobby(_: super::join::ServerArgs) -> Result<(), Failure> {
        Err(Failure::new(
            "this build has no window; install it with its default features, or use `hobnob bot`",
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_is_well_formed_and_has_examples() {
        Cli::command().debug_assert();
        for command in
            Cli::command().get_subcommands().filter(|command| command.get_name() != "play")
        {
            let examples = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            assert!(examples.contains(&format!("hobnob {}", command.get_name())), "{command}");
        }
    }
}
