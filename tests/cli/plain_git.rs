//! The same everyday git commands, with our hooks and without, give the same exit codes and leave
//! the same repository, the trailer aside.

use crate::support::{Repo, finish};

/// Whether a command's last commit should get our trailer.
#[derive(Clone, Copy, PartialEq, Debug)]
enum Trailer {
    Added,
    Either,
}
use Trailer::{Added, Either};

/// `edit TEXT` is an editor that puts a line at the top, and `true` one that changes nothing.
const COMMITS: [(&str, Trailer); 39] = [
    (
        "git commit -sam One; git commit -s --amend --no-edit",
        Added,
    ),
    ("git commit -sam One; git rebase --signoff HEAD~", Added),
    (
        "git commit -am One; GIT_EDITOR='sed -i.old 1d' git commit --amend",
        Either,
    ),
    (
        "GIT_EDITOR='edit \"\ndocs: on line two\"' git commit -a",
        Added,
    ),
    (
        "GIT_EDITOR='edit Typed' git commit -a --cleanup=strip --no-status",
        Added,
    ),
    ("git commit -am Plain", Added),
    ("git commit -sam Signed", Added),
    ("git commit -am Subject -m '#12 is the issue'", Added),
    (
        "git commit -am Subject -m 'Key:value\nOther :  spaced'",
        Added,
    ),
    ("git commit -am Subject -m '---' -m 'Below a rule'", Added),
    ("printf 'Not \\377 text' | git commit -aF -", Added),
    (
        "git -c trailer.x.ifMissing=add -c trailer.x.command='echo y' commit -am Configured",
        Added,
    ),
    ("GIT_EDITOR='edit Typed' git commit -a", Added),
    ("GIT_EDITOR='edit Verbose' git commit -sav", Added),
    (
        "GIT_EDITOR='edit Cut' git commit -a --cleanup=scissors",
        Added,
    ),
    (
        "GIT_EDITOR='edit Semi' git -c core.commentChar=';' commit -sav",
        Added,
    ),
    (
        "GIT_EDITOR='edit Filled' git commit -a -t ../template",
        Added,
    ),
    ("git -c core.commentChar=';' commit -am '#12 first'", Added),
    ("git commit -am '#12 first'", Either),
    ("git commit -am ''", Either),
    ("git commit -am '' --allow-empty-message", Either),
    ("git commit -am '# only' --cleanup=strip", Either),
    ("git commit -a", Either),
    ("git commit -av", Either),
    ("git commit -as", Either),
    ("GIT_EDITOR=: git commit -a", Either),
    ("GIT_EDITOR=false git commit -a", Either),
    ("git -c core.commentChar=';' commit -av", Either),
    ("git -c core.commentString=// commit -av", Either),
    (
        "git -c core.commentChar=auto commit -a -t ../hashes",
        Either,
    ),
    ("git -c commit.template='~/template' commit -a", Either),
    ("git commit -a -t ../template", Either),
    ("cd src; git commit -as -t ../../template", Either),
    (
        "git commit -am Base; GIT_EDITOR='sed -i.old 2,\\$d' git commit --fixup=reword:HEAD",
        Either,
    ),
    ("git commit -m 'Nothing staged'", Either),
    ("git commit -m Partial -- src", Added),
    ("git commit -am One; git commit --amend -m Two", Added),
    (
        "git commit -am One; GIT_EDITOR='cp /dev/null' git commit --amend",
        Either,
    ),
    ("git commit -anm Unverified", Either),
];

const HISTORY: [&str; 17] = [
    "git switch -c side HEAD~; echo s > side; git add side; git commit -m Side",
    "git rebase main",
    "git commit --allow-empty --fixup HEAD; git rebase -i --autosquash main",
    "git switch main; GIT_EDITOR='cp /dev/null' git merge --no-ff -e side",
    "git commit --no-edit",
    "git revert --no-edit side",
    "git cherry-pick side",
    "echo x >> side; git stash; git stash pop; git commit -am Popped",
    "git format-patch -1 -o ..; git reset --hard HEAD~; git am ../0001-Popped.patch",
    "git tag -am Release v1; git push --follow-tags",
    "git push",
    "git push origin side; git push origin :side",
    "git push origin HEAD~2:main",
    "git push nowhere",
    "git pull --rebase; git fetch --prune; git branch -ra",
    "git worktree add ../linked; cd ../linked; git commit --allow-empty -m Linked; git push origin HEAD",
    "git gc --quiet; git fsck --no-dangling",
];

/// A clone with a task. In the second, our hooks are installed and the ledger is shared.
fn twins() -> [Repo; 2] {
    ["", "git handoff init; git handoff hook install --guard"].map(|setup| {
        let clone = Repo::new().cloned("server", "--bare").cloned("clone", "");
        clone.write("../template", "Area: \n\n# Why?\n");
        clone.write("../hashes", "# A title\n");
        clone.write(
            "../bin/edit",
            "#!/bin/sh\n{ echo \"$1\"; cat \"$2\"; } > \"$2.new\"; mv \"$2.new\" \"$2\"\n",
        );
        clone.sh(&format!("git handoff add One --claim; {setup}"));
        clone.env("GIT_EDITOR", "true")
    })
}

/// A script's exit code, and the state that it leaves.
fn outcome(repo: &Repo, script: &str) -> (i32, String) {
    let script = format!("PATH=$PATH:$HOME/bin; {script}");
    let code = finish(repo.command("bash", "-ec").arg(script), "").code;
    let state = repo.sh("git status --porcelain --branch; git branch -a; git tag
         git ls-remote --heads --tags origin | cut -f2
         for ref in HEAD origin/main; do git log --topo-order -8 --format='%T %B|' $ref; done");
    let trailer = regex_lite::Regex::new(r"\n?\nHandoff-Task: t-\w+").unwrap();
    let above_sign_off = regex_lite::Regex::new(r"Handoff-Task: t-\w+\n(Signed-off-by)").unwrap();
    let id = regex_lite::Regex::new(r"commit [0-9a-f]{40,}").unwrap();
    let state = above_sign_off.replace_all(&state, "$1");
    let state = trailer.replace_all(&state, "");
    (code, id.replace_all(&state, "commit").into_owned())
}

#[test]
fn a_commit_is_made_or_called_off_as_without_our_hooks() {
    let [plain, hooked] = twins();
    for (number, (command, trailer)) in COMMITS.into_iter().enumerate() {
        let script = format!("echo {number} > src/retry.rs; {command}");
        assert_eq!(
            outcome(&hooked, &script),
            outcome(&plain, &script),
            "{command}"
        );
        if trailer == Added {
            let task = hooked.git("log -1 --format='%(trailers:key=Handoff-Task,valueonly)'");
            assert!(task.starts_with("t-"), "{command}");
            let others = "log -1 --format='%(trailers:key=Signed-off-by,key=Key)'";
            assert_eq!(hooked.git(others), plain.git(others), "{command}");
        }
    }
}

#[test]
fn history_is_rewritten_and_pushed_as_without_our_hooks() {
    let [plain, hooked] = twins();
    for repo in [&plain, &hooked] {
        repo.commit("more", "x", "More");
    }
    for script in HISTORY {
        assert_eq!(
            outcome(&hooked, script),
            outcome(&plain, script),
            "{script}"
        );
    }
}

#[test]
fn a_broken_binary_stops_no_commit() {
    let repo = Repo::new();
    repo.ok("hook install");
    repo.write("../bin/git-handoff", "#!/bin/sh\nexit 2\n");
    repo.sh("PATH=$HOME/bin:$PATH git commit --allow-empty -m Work");
}
