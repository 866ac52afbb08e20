//! The hobnob binary.

fn main() -> std::process::ExitCode {
    hobnob::cli::run()
}
