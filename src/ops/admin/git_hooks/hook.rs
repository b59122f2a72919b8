//! Each hook that we use, and the shell code that runs us from it.

use crate::model::words;

pub const MARK: &str = "# Installed by git-handoff.";
/// The suffix of the hook that was there before, which ours runs first, and of the folder that it
/// runs from.
pub const KEPT: &str = "before-handoff";
/// The setting that says where the binary is, for a desktop client or a server with a bare PATH.
pub const BINARY: &str = "handoff.binary";

words! {
    Hook("hook") {
        PrePush = "pre-push",
        PrepareCommitMsg = "prepare-commit-msg",
        CommitMsg = "commit-msg",
        PostCommit = "post-commit",
        PostRewrite = "post-rewrite",
        PreCommit = "pre-commit",
        PreReceive = "pre-receive",
        PostReceive = "post-receive",
    }
}

impl Hook {
    /// Those that tie commits to tasks, which work only together.
    pub const LINKING: [Self; 3] = [Self::CommitMsg, Self::PostCommit, Self::PostRewrite];

    pub const ALL: [Self; 8] = [
        Self::PrePush,
        Self::PrepareCommitMsg,
        Self::CommitMsg,
        Self::PostCommit,
        Self::PostRewrite,
        Self::PreCommit,
        Self::PreReceive,
        Self::PostReceive,
    ];

    /// It only tells `commit-msg` of a template that `git commit -t` has named.
    pub fn is_helper(self) -> bool {
        self == Self::PrepareCommitMsg
    }

    pub(super) fn reads_stdin(self) -> bool {
        matches!(
            self,
            Self::PrePush | Self::PostRewrite | Self::PreReceive | Self::PostReceive
        )
    }

    /// Whether git stops if it fails.
    fn is_heeded(self) -> bool {
        !matches!(
            self,
            Self::PostCommit | Self::PostRewrite | Self::PostReceive
        )
    }

    /// Whether we ever want git to stop.
    fn may_refuse(self) -> bool {
        matches!(self, Self::PrePush | Self::PreCommit | Self::PreReceive)
    }

    /// The shell line that runs us with `arguments`.
    pub(super) fn line(self, arguments: &str) -> String {
        let call = format!("\"$h\" hook {self} {arguments}");
        self.if_installed(call.trim_end())
    }

    /// The line for a script that has other commands too. It leaves them their input, and the
    /// status of the one before it.
    pub(super) fn line_among_others(self) -> String {
        let mut call = format!("\"$h\" hook {self} \"$@\"");
        if self.reads_stdin() {
            let copy = r#"t=$(mktemp); cat >"$t"; exec <"$t" 9<"$t"; rm "$t""#;
            call = format!("{copy}; {call} <&9");
        }
        format!("s=$?; {}; (exit $s) && :", self.if_installed(&call))
    }

    fn if_installed(self, call: &str) -> String {
        format!(
            "if h=$(command -v git-handoff || git config {BINARY}) && test -x \"$h\"; \
             then {call} || {}; fi",
            if self.may_refuse() { "exit" } else { "true" }
        )
    }

    /// Whether a script or a manager's settings have a line that runs us.
    pub(super) fn is_called_in(self, text: &str) -> bool {
        code(text).any(|line| self.is_called_by(line))
    }

    pub(super) fn is_called_by(self, line: &str) -> bool {
        line.contains("handoff") && line.contains(&format!(" hook {self}"))
    }

    pub(super) fn script(self) -> String {
        let mut lines = vec![
            "#!/bin/sh".to_owned(),
            format!("{MARK} `git handoff hook uninstall` puts back what was here."),
        ];
        let mut feed = "";
        if self.reads_stdin() {
            lines.push("input=$(cat; echo .)".to_owned());
            feed = "printf %s \"${input%.}\" | ";
        }
        let stop = if self.is_heeded() { " || exit" } else { "" };
        lines.push(format!(
            r#"kept="${{0%/*}}/{self}.{KEPT}"
if test -x "$kept"; then
	linked="${{0%/*}}.{KEPT}/{self}"
	test -x "$linked" || linked=$kept
	{feed}"$linked" "$@"{stop}
fi"#
        ));
        if self == Self::PrePush {
            lines.push(format!(
                r#"# Git LFS installs no hook over this one, and uploads only from here.
if git config filter.lfs.clean >/dev/null && ! grep -qs 'lfs pre-push' "$kept" &&
	(cd "$(git rev-parse --git-common-dir)" && test -d "$(git config lfs.storage || echo lfs)/objects")
then
	{feed}git lfs pre-push "$@" || exit
fi"#
            ));
        }
        if self == Self::PrepareCommitMsg {
            lines.push("test \"$2\" = template || exit 0".to_owned());
        }
        lines.push(self.if_installed(&format!("{feed}\"$h\" hook {self} \"$@\"")));
        lines.join("\n") + "\n"
    }
}

/// The lines of a script or of settings that are no comments, as far as one that plainly ends it.
pub fn code(text: &str) -> impl Iterator<Item = &str> {
    let mut has_ended = false;
    let lines = text.lines().take_while(move |line| {
        let words = Vec::from_iter(line.split(' ').take(2));
        let ends = match words[..] {
            ["exit", ..] => true,
            ["exec", what] => !what.contains(['<', '>']),
            _ => false,
        };
        !std::mem::replace(&mut has_ended, ends)
    });
    lines.filter(|line| !line.trim_start().starts_with('#'))
}
