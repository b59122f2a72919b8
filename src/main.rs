// Loading libgcc_s takes a twentieth of a short command, so its unwinder is linked in.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle,+whole-archive")]
unsafe extern "C" {}

fn main() -> std::process::ExitCode {
    git_handoff::main()
}
