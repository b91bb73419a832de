//! The `finecomb` command.

fn main() -> std::process::ExitCode {
    finecomb_cli::run(std::env::args_os()).into()
}
