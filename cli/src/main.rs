//! The `inbounds` program.

#[global_allocator]
static ALLOCATOR: inbounds_cli::Reporting = inbounds_cli::Reporting;

fn main() -> std::process::ExitCode {
    inbounds_cli::main(std::env::args_os()).into()
}
