fn main() -> std::process::ExitCode {
    git_handoff::main()
}
