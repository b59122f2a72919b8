//! Repositories whose work trees and git directories are not in the usual places.

use crate::support::{Repo, has, json};

/// Snapshots ann's task from `rescuer`, after she has left a file in `hers`.
#[track_caller]
fn assert_rescued(hers: &Repo, rescuer: &Repo) {
    hers.ok("add One --alias one --claim --as ann");
    hers.write("half", "Half done");
    let task = rescuer.ok("snapshot one --as bo")["task"].take();
    assert_eq!(task["snapshot"]["files"], json!(["half"]));
}

#[test]
fn a_worktree_is_found_by_a_relative_path() {
    let repo = Repo::new();
    let hers = repo.worktree("hers");
    // As `worktree.useRelativePaths` writes it, from Git 2.48 on.
    repo.write(".git/worktrees/hers/gitdir", "../../../../hers/.git\n");
    hers.write(".git", "gitdir: ../project/.git/worktrees/hers\n");
    assert_rescued(&hers, &repo);
}

#[test]
fn a_worktree_is_found_through_a_linked_folder() {
    let repo = Repo::new();
    repo.sh("git worktree add -q ../trees/hers; mv ../trees ../moved; ln -s moved ../trees");
    assert_rescued(&repo.at("trees/hers"), &repo);
}

#[test]
fn a_work_tree_may_stand_apart_from_its_git_directory() {
    for setup in ["variables", "git-dir alone", "core.worktree", "gitfile"] {
        let repo = Repo::new();
        repo.sh("mv .git ../store");
        let apart = match setup {
            "variables" => repo.env("GIT_DIR", "../store").env("GIT_WORK_TREE", "."),
            "git-dir alone" => repo.env("GIT_DIR", "../store"),
            "core.worktree" => {
                repo.git("--git-dir=../store config core.worktree ../project");
                repo.env("GIT_DIR", "../store")
            }
            _ => {
                repo.write(".git", "gitdir: ../store\n");
                repo.clone()
            }
        };
        assert_rescued(&apart, &apart);
        apart.sh("git clean -fq; git handoff claim one --checkout --as ann");
        assert_eq!(apart.git("status --porcelain"), "?? half", "{setup}");
    }
}

/// Where a flow puts the worktree of its task `one`, from the home folder.
fn flow_worktree(repo: &Repo) -> String {
    repo.sh(
        "git handoff add One --alias one --body Plan --criterion '1 test passes'
         git handoff sprint open s1 --base main
         git handoff flow start one --sprint s1 --worktree --as pm \
            --role pm=pm --role engineer=en --role sr-engineer=sr
         git handoff flow advance one --as pm
         git handoff flow advance one --as pm --field next-action=Go --field context=None \
            --field issues-blockers=None",
    );
    let listed = repo.git("worktree list | grep feature/one | cut -d' ' -f1");
    let home = repo.real_home();
    listed.replace(&format!("{}/", home.display()), "")
}

#[test]
fn a_sprints_worktree_lands_beside_the_project() {
    let origin = Repo::new();
    assert_eq!(flow_worktree(&origin.cloned("my.app", "")), "my.app-one");

    origin.cloned("bare/.bare", "--bare");
    origin
        .at("bare")
        .sh("echo 'gitdir: ./.bare' > .git; git worktree add -q main");
    assert_eq!(flow_worktree(&origin.at("bare/main")), "bare/bare-one");

    let above = origin.cloned("above", "");
    above.sh(
        "git -c protocol.file.allow=always submodule add -q $HOME/project libs/engine
              git commit -qm Engine",
    );
    assert_eq!(flow_worktree(&origin.at("above/libs/engine")), "engine-one");
    assert_eq!(above.git("status --porcelain"), "");
}

#[test]
fn jj_is_given_no_refspec_to_warn_of() {
    let [a, b, _] = Repo::team();
    a.sh("mkdir .jj");
    has(&a.exits(1, "doctor")["problems"], "jj warns");
    has(&a.ok("init")["warnings"], "git handoff sync");
    assert_eq!(
        a.git("config --get-all remote.origin.fetch")
            .lines()
            .count(),
        1
    );
    a.assert_sound();
    b.ok("add One --sync");
    a.ok("sync");
    assert_eq!(a.titles(), ["One"]);
}
