//! A stand-in for ssh, which counts a clone's connections and can stage something before each.

use crate::support::Repo;

const SSH: &str = r#"#!/bin/sh
cd "$(dirname "$0")"
echo "$2" >>log
for script in before-each "before-$(wc -l <log | tr -d ' ')"; do
    ! test -e $script || env -i PATH="$PATH" HOME="$HOME" sh -e $script </dev/null >&2 || exit 1
done
exec sh -c "$2"
"#;

pub struct Wire(Repo);

impl Wire {
    pub fn between(clone: &Repo, server: &Repo) -> Self {
        let name = clone.path.file_name().unwrap().to_str().unwrap();
        let folder = clone.at(&format!("{name}-wire"));
        folder.write("ssh", SSH);
        folder.write("log", "");
        clone.sh(&format!(
            "git config core.sshCommand {}/ssh; git config ssh.variant simple
             git remote set-url origin stand-in:{}",
            folder.path.display(),
            server.path.display()
        ));
        Self(folder)
    }

    /// Runs a script before the connection of that number. If it fails, so does the connection.
    pub fn before(&self, number: usize, script: &str) {
        self.0.write(&format!("before-{number}"), script);
    }

    pub fn before_each(&self, script: &str) {
        self.0.write("before-each", script);
    }

    /// What each connection so far was for.
    pub fn connections(&self) -> Vec<&'static str> {
        let kind = |line: &str| {
            if line.contains("receive-pack") {
                "push"
            } else {
                "fetch"
            }
        };
        self.0.read("log").lines().map(kind).collect()
    }

    /// The same, after which counting starts again with nothing staged.
    pub fn take(&self) -> Vec<&'static str> {
        let connections = self.connections();
        self.0.sh("rm -f before-*; : >log");
        connections
    }
}
