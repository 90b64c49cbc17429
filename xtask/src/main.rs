//! x
fn main() -> std::process::ExitCode {
    #[derive(clap::Parser)]
    struct Cli {
        #[command(subcommand)]
        c: cargo_fatbin::Command,
    }
    <Cli as clap::Parser>::parse().c.run()
}
