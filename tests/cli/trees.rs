//! Random work trees go through a remote, there and back, and arrive equal.
//!
//! `HANDOFF_SEED` gives the first seed, and `HANDOFF_TREES` how many to try.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use crate::support::{BRIEF, Repo, finish, json, rounds};

const NAMES: [&[u8]; 14] = [
    b"a",
    b"b",
    b"plain.txt",
    b"windows.crlf",
    b"shouted.up",
    b"with space",
    b"-dash",
    b"star*",
    b":(glob)x",
    b"quote\"'\\",
    b"new\nline",
    b"tab\t",
    "näme-日本".as_bytes(),
    if cfg!(target_os = "linux") {
        b"not\xfftext"
    } else {
        b"text"
    },
];

const ATTRIBUTES: &str = "*.txt text eol=lf\n*.crlf text eol=crlf\n*.up filter=case\n";

struct Editor<'a> {
    repo: &'a Repo,
    random: &'a mut fastrand::Rng,
}

impl Editor<'_> {
    /// Few names are folders, so that paths meet.
    fn path(&mut self) -> PathBuf {
        let mut path = PathBuf::new();
        for _ in 0..self.random.usize(..3).saturating_sub(1) {
            path.push(["a", "with space"][self.random.usize(..2)]);
        }
        path.join(OsStr::from_bytes(NAMES[self.random.usize(..NAMES.len())]))
    }

    /// Takes away whatever stands where a file is to go.
    fn clear(&self, path: &Path) -> PathBuf {
        let file = self.repo.path.join(path);
        let folder = file.parent().unwrap();
        if folder.is_symlink() || folder.is_file() {
            fs::remove_file(folder).unwrap();
        }
        fs::create_dir_all(folder).unwrap();
        let _ = fs::remove_file(&file).or_else(|_| fs::remove_dir_all(&file));
        file
    }

    /// Content as a checkout would write it, since the filters forget any other form.
    fn content(&mut self, path: &Path) -> Vec<u8> {
        let number = self.random.u8(..4);
        match path.extension().and_then(OsStr::to_str) {
            Some("txt") => format!("line {number}\n").into(),
            Some("crlf") => format!("line {number}\r\n").into(),
            Some("up") => format!("LINE {number}\n").into(),
            _ => [&b""[..], b"mixed\r\nends\n", b"\0\xff", b"no end"][usize::from(number)].into(),
        }
    }

    /// Git refuses some of these, as it would a user.
    fn git(&self, args: &str, paths: &[&Path]) {
        let mut git = self
            .repo
            .command("git", &format!("--literal-pathspecs {args} --"));
        finish(git.args(paths), "");
    }

    fn edit(&mut self) {
        let path = self.path();
        let other = self.path();
        let file = self.repo.path.join(&path);
        match self.random.u8(..14) {
            0..=4 => fs::write(self.clear(&path), self.content(&path)).unwrap(),
            5 => symlink("nowhere", self.clear(&path)).unwrap(),
            6 if file.is_file() => {
                let mode = [0o644, 0o755][self.random.usize(..2)];
                fs::set_permissions(file, PermissionsExt::from_mode(mode)).unwrap();
            }
            7 => drop(self.clear(&path)),
            8 if path.extension() == other.extension() => self.git("mv", &[&path, &other]),
            9 => self.git("rm -rfq", &[&path]),
            10 => self.git("rm -rfq --cached", &[&path]),
            11 => self.git("add -N", &[&path]),
            _ => self.git("add", &[&path]),
        }
    }

    fn work(&mut self) {
        if self.random.bool() {
            (0..40).for_each(|_| self.edit());
            self.repo
                .sh("git add -A; git commit -q --allow-empty -m Work");
        }
        (0..60).for_each(|_| self.edit());
    }
}

#[test]
fn random_trees_arrive_equal_and_come_back_equal() {
    let first = rounds("HANDOFF_SEED", 0);
    for seed in first..first + rounds("HANDOFF_TREES", 8) {
        let random = &mut fastrand::Rng::with_seed(seed);
        let [a, b, _] = Repo::guarded_team();
        let [ann, bo] = [a.by("ann"), b.by("bo")];
        ann.sh("git config --global filter.case.clean 'tr A-Z a-z'
             git config --global filter.case.smudge 'tr a-z A-Z'
             git handoff add One --alias one --claim");
        ann.commit(".gitattributes", ATTRIBUTES, "Set the filters");

        Editor { repo: &ann, random }.work();
        let sent = ann.work();
        let snapshot =
            ann.ok(&format!("send one --to bo --wip {BRIEF}"))["handoff"]["snapshot"].take();
        assert_eq!(snapshot["left_out"], json!([]), "seed {seed}");
        assert_eq!(ann.work(), sent, "seed {seed}: sending changed the tree");
        bo.ok("accept one --checkout");
        assert_same(&bo.work(), &sent, seed);

        Editor { repo: &bo, random }.work();
        bo.ok("reject one --reason Stuck --wip");
        ann.ok("claim one --checkout");
        assert_same(&ann.work(), &bo.work(), seed);
    }
}

#[track_caller]
fn assert_same(arrived: &str, sent: &str, seed: u64) {
    let diff = similar::TextDiff::from_lines(sent, arrived);
    assert!(arrived == sent, "seed {seed}:\n{}", diff.unified_diff());
}
