//! Submodules in a snapshot.

use crate::support::{Repo, has, is_installed, json};

/// Two clones of a project with the submodule `engine`, which has a newer commit than the project
/// records. Ann has claimed `one`.
fn team_with_engine() -> [Repo; 2] {
    let [a, b, _] = Repo::guarded_team();
    a.git("config --global protocol.file.allow always");
    a.sh("git submodule add -q $HOME/project engine; git commit -qm Engine; git push -q");
    b.sh("git pull -q; git submodule update -q --init");
    a.at("project").commit("newer", "x", "Newer");
    a.ok("add One --alias one --claim --as ann");
    [a.by("ann"), b.by("bo")]
}

const MOVES: [&str; 4] = [
    "git -C engine pull -q",
    "git -C engine pull -q; git add engine",
    "cd engine; echo x > unpushed; git add .; git commit -qm Unpushed",
    "git submodule add -q $HOME/project second",
];

#[test]
fn a_moved_or_new_submodule_is_carried() {
    for script in MOVES {
        let [ann, bo] = team_with_engine();
        ann.sh(script);
        ann.ok("release one --wip");
        bo.ok("claim one --checkout");
        assert_eq!(bo.work(), ann.work(), "{script}");
    }
}

#[test]
fn a_moved_submodule_is_cloned_where_it_is_not_checked_out() {
    for script in &MOVES[..3] {
        let [ann, bo] = team_with_engine();
        bo.sh("git submodule deinit -q engine; rm -rf .git/modules");
        ann.sh(script);
        ann.ok("release one --wip");
        bo.ok("claim one --checkout");
        assert_eq!(bo.work(), ann.work(), "{script}");
    }
}

#[test]
fn a_removed_submodule_goes() {
    for script in ["git rm -q engine", "git rm -q engine; git commit -qm Gone"] {
        let [ann, bo] = team_with_engine();
        ann.sh(&format!("{script}; git handoff release one --wip"));
        bo.ok("claim one --checkout");
        assert_eq!(bo.work(), ann.work());
    }
}

#[test]
fn edits_inside_one_are_named_to_both_whatever_status_hides() {
    let [ann, bo] = team_with_engine();
    ann.sh("git config diff.ignoreSubmodules all; echo x >> engine/src/retry.rs; touch engine/new");
    let released = ann.ok("release one --wip");
    let claimed = bo.ok("claim one --checkout");
    let left_out = json!(["engine/new", "engine/src/retry.rs"]);
    assert_eq!(released["task"]["snapshot"]["left_out"], left_out);
    assert_eq!(claimed["checkout"]["left_out"], left_out);
    for said in [released, claimed] {
        has(&said["warnings"], "not committed in their submodule");
    }
}

#[test]
fn the_receivers_edits_inside_one_stop_the_claim() {
    let [ann, bo] = team_with_engine();
    ann.sh("git -C engine pull -q; git handoff release one --wip");
    bo.write("engine/src/retry.rs", "// mine\n");
    bo.refuses(4, "claim one --checkout", "engine");
}

#[test]
fn an_unpushed_commit_of_a_nested_one_is_carried() {
    for receiver in [
        "git submodule update -q --init --recursive",
        "git submodule deinit -q -f engine",
    ] {
        let [ann, bo] = team_with_engine();
        let project = ann.at("project");
        project.cloned("inner", "");
        project.sh("git submodule add -q $HOME/inner inner; git commit -qm Inner");
        ann.sh("git -C engine pull -q; git commit -qam Newer; git push -q
             git submodule update -q --init --recursive
             cd engine/inner; echo x > unpushed; git add .; git commit -qm Unpushed
             cd ..; git commit -qam Unpushed; cd ..; git handoff release one --wip");
        bo.sh(&format!("git pull -q; {receiver}"));
        bo.ok("claim one --checkout");
        assert_eq!(bo.work(), ann.work(), "{receiver}");
    }
}

#[test]
fn a_plain_pull_is_not_sent_after_a_commit_that_only_a_snapshot_has() {
    let [ann, bo] = team_with_engine();
    ann.sh(MOVES[2]);
    ann.ok("release one --wip");
    bo.sh("git pull -q; git handoff claim one --checkout; git handoff done one --sync");
    assert_eq!(
        ann.at("server").git("for-each-ref 'refs/handoff/wip*/*'"),
        ""
    );
}

#[test]
fn the_receivers_ignored_files_inside_one_are_never_lost() {
    for (script, refusal) in [
        (
            "git rm -q engine; ln -s src engine",
            Some("replace the submodule"),
        ),
        (
            "git rm -q engine; mkdir engine; touch engine/x",
            Some("replace the submodule"),
        ),
        (
            "cd engine; touch local; git add -f local; git commit -qm Local",
            Some("engine/local"),
        ),
        ("git rm -q engine", None),
    ] {
        let [ann, bo] = team_with_engine();
        bo.write("../.config/git/ignore", "local\n");
        bo.write("engine/local", "mine");
        ann.sh(script);
        ann.ok("release one --wip");
        match refusal {
            Some(words) => bo.refuses(4, "claim one --checkout", words),
            None => has(
                &bo.ok("claim one --checkout")["warnings"],
                "its folder stays",
            ),
        }
        assert_eq!(bo.read("engine/local"), "mine");
    }
}

#[test]
fn a_clone_that_cannot_get_one_passes_its_commits_on() {
    let cloned_late = "git config submodule.engine.url $HOME/project
         git submodule update -q --init || true";
    for mending in ["true", cloned_late] {
        let [ann, bo] = team_with_engine();
        ann.sh(MOVES[2]);
        let unpushed = ann.git("-C engine rev-parse HEAD");
        ann.ok("release one --wip");
        let cy = ann.at("server").joined("c").by("cy");
        cy.git("config submodule.engine.url $HOME/nowhere");
        has(
            &cy.ok("claim one --checkout")["warnings"],
            "not checked out",
        );
        cy.sh(&format!(
            "{mending}; touch more; git handoff release one --wip"
        ));
        bo.ok("claim one --checkout");
        assert_eq!(bo.git(&format!("-C engine show {unpushed}:unpushed")), "x");
        assert_eq!(bo.read("more"), "");
    }
}

#[test]
fn a_conflict_in_the_list_of_submodules_leaves_none_out() {
    let [ann, _] = team_with_engine();
    ann.sh(
        "git switch -qc side; git config -f .gitmodules submodule.engine.branch a
         git commit -qam A; git switch -q main
         git config -f .gitmodules submodule.engine.branch b; git commit -qam B
         git -C engine pull -q; git merge -q side || true",
    );
    let saved = ann.ok("snapshot one")["task"]["snapshot"].take();
    assert_eq!(saved["files"], json!([".gitmodules", "engine"]));
}

#[test]
fn the_commits_that_unpushed_ones_point_to_are_carried() {
    let [ann, bo] = team_with_engine();
    ann.sh(
        "git -C engine commit -q --allow-empty -m Dropped; git commit -qam First
         git -C engine reset -q --hard HEAD~; git commit -qam Second
         git handoff release one --wip",
    );
    bo.ok("claim one --checkout");
    let subject = bo.sh("git -C engine log -1 --format=%s $(git rev-parse HEAD~:engine)");
    assert_eq!(subject, "Dropped");
}

#[test]
fn a_repository_that_was_added_as_a_plain_folder_is_named_to_both() {
    for adding in ["git add stray", "git add stray; git commit -qm Stray"] {
        let [ann, bo] = team_with_engine();
        ann.sh("git init -q stray; git -C stray commit -q --allow-empty -m Own");
        ann.sh(adding);
        for said in [ann.ok("release one --wip"), bo.ok("claim one --checkout")] {
            has(&said["warnings"], "repositories of their own: stray");
        }
        bo.sh("touch more; git handoff release one --wip");
        ann.ok("claim one --checkout");
    }
}

#[test]
fn a_filter_that_fails_inside_one_stops_the_claim() {
    let [ann, bo] = team_with_engine();
    ann.sh(MOVES[2]);
    ann.ok("release one --wip");
    bo.sh(
        "cd engine; git config filter.broken.smudge false; git config filter.broken.required true
         echo 'unpushed filter=broken' > $(git rev-parse --git-path info/attributes)",
    );
    let before = bo.work();
    bo.refuses(1, "claim one --checkout", "broken");
    assert_eq!(bo.task("one")["owner"], json!(null));
    assert_eq!(bo.work(), before);
}

#[test]
fn lfs_content_of_an_unpushed_commit_is_named_to_both() {
    if !is_installed("git-lfs") {
        return;
    }
    let [ann, bo] = team_with_engine();
    ann.git("lfs install --skip-repo");
    ann.sh(
        "cd engine; git lfs track '*.bin'; echo new > atlas.bin; git add .; git commit -qm Atlas",
    );
    ann.write("engine/atlas.bin", "edited again");
    for said in [ann.ok("release one --wip"), bo.ok("claim one --checkout")] {
        has(&said["warnings"], "submodule is pushed: engine/atlas.bin");
    }
    assert_eq!(bo.git("-C engine log -1 --format=%s"), "Atlas");
}

#[test]
fn an_edit_that_stayed_behind_in_one_is_named_when_it_is_in_the_way() {
    let [ann, bo] = team_with_engine();
    ann.sh("echo mine >> engine/src/retry.rs; git handoff release one --wip");
    bo.sh(
        "git handoff claim one --checkout; echo theirs >> engine/src/retry.rs
         git -C engine commit -qam Theirs; git handoff release one --wip",
    );
    ann.refuses(1, "claim one --checkout", "in the submodule engine");
}

#[test]
fn an_abandoned_commit_past_the_limit_does_not_hold_back_the_present_one() {
    let [ann, bo] = team_with_engine();
    ann.sh(
        "cd engine; head -c 53000000 /dev/urandom > large; git add .; git commit -qm Large
         git -C .. commit -qam First; git reset -q --hard HEAD~",
    );
    ann.sh(MOVES[2]);
    ann.git("commit -qam Second");
    has(
        &ann.ok("release one --wip")["warnings"],
        "too large: engine",
    );
    bo.ok("claim one --checkout");
    assert_eq!(bo.read("engine/unpushed"), "x\n");
}
