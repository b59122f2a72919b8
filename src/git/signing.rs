//! Signing a statement with the user's git signing key, and finding out who signed one.
//!
//! A signed statement is the text of a commit with no files and no parents, so git's own settings
//! and programs make and check it. That commit is never in the repository.

use std::path::Path;

use gix::objs::CommitRef;

use super::{Git, ObjectId, Repo, Result};

/// The key behind a signature that is not bad.
#[derive(Debug, PartialEq)]
pub enum Signer {
    /// An SSH key that the file of allowed signers has.
    AllowedSsh,
    OtherSsh,
    /// The fingerprints of an OpenPGP key and of its primary key.
    OpenPgp(Vec<String>),
    /// The id of an OpenPGP key that the keyring lacks, so that nothing was checked.
    NotInKeyring(String),
}

impl Repo {
    pub fn sign(&self, statement: &str) -> Result<String> {
        let objects = tempfile::tempdir()?;
        let tree = self.hash_kind().empty_tree().to_string();
        let id: ObjectId = self
            .git_with_objects(objects.path(), &["commit-tree", "-S", &tree])
            .stdin(statement)
            .parsed()?;
        let read = ["cat-file", "commit", &id.to_string()];
        let signed = self.git_with_objects(objects.path(), &read).run()?;
        Ok(String::from_utf8_lossy(&signed).into_owned())
    }

    /// Who signed `statement`, if that is what `signed` says and its signature is good.
    /// `allowed_signers` is the text of a `gpg.ssh.allowedSignersFile`.
    pub fn signer(
        &self,
        signed: &str,
        statement: &str,
        allowed_signers: &str,
    ) -> Result<Option<Signer>> {
        let says_it = |commit: CommitRef<'_>| {
            commit.message == statement
                && commit.parents.is_empty()
                && commit.tree().is_empty_tree()
        };
        if !CommitRef::from_bytes(signed.as_bytes(), self.hash_kind()).is_ok_and(says_it) {
            return Ok(None);
        }
        let objects = tempfile::tempdir()?;
        let allowed = objects.path().join("allowed-signers");
        std::fs::write(&allowed, allowed_signers)?;
        let write = ["hash-object", "-w", "-t", "commit", "--stdin"];
        let written = self.git_with_objects(objects.path(), &write).stdin(signed);
        let Some(id) = written.value::<ObjectId>() else {
            return Ok(None);
        };
        let setting = format!("gpg.ssh.allowedSignersFile={}", allowed.display());
        let verdict = self
            .git_with_objects(objects.path(), &["-c", &setting, "log", "-1"])
            .args([
                "--no-show-signature",
                "--no-mailmap",
                "--format=%G? %GF %GP %GK",
            ])
            .args([&id.to_string(), "--"])
            .text()
            .unwrap_or_default();
        let words: Vec<_> = verdict.split_whitespace().collect();
        Ok(match words[..] {
            ["G", key, ..] if key.starts_with("SHA256:") => Some(Signer::AllowedSsh),
            ["U", key, ..] if key.starts_with("SHA256:") => Some(Signer::OtherSsh),
            ["G" | "U", ref keys @ ..] => Some(Signer::OpenPgp(
                keys.iter().map(|key| key.to_uppercase()).collect(),
            )),
            ["E", .., key] => Some(Signer::NotInKeyring(key.to_uppercase())),
            _ => None,
        })
    }

    fn git_with_objects(&self, objects: &Path, args: &[&str]) -> Git {
        let settings = ["-c", "i18n.commitEncoding=UTF-8", "--no-replace-objects"];
        self.git(settings.iter().chain(args))
            .env("GIT_OBJECT_DIRECTORY", objects)
    }
}
