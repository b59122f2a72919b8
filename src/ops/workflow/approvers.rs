//! `handoff.approvers`: the keys whose approvals alone count, where it is set.

use std::path::PathBuf;

use crate::document;
use crate::error::{Error, Result};
use crate::git::{Repo, Signer};
use crate::model::{Gate, limits};

/// How many hexadecimal digits the fingerprint of an OpenPGP key has, by its version.
const FINGERPRINT_LENGTHS: [usize; 2] = [40, 64];

pub struct Approvers<'r> {
    repo: &'r Repo,
    pub file: PathBuf,
}

/// What the file lists.
#[derive(Debug, Default, PartialEq)]
struct Keys {
    /// The lines with SSH keys, as `ssh-keygen` reads them.
    ssh: String,
    fingerprints: Vec<String>,
}

impl<'r> Approvers<'r> {
    pub fn of(repo: &'r Repo) -> Option<Self> {
        let file = repo.config_path("handoff.approvers")?;
        let top = repo.work_dir().unwrap_or(repo.common_dir());
        Some(Self {
            repo,
            file: top.join(file),
        })
    }

    fn keys(&self) -> Result<Keys> {
        let keys = Keys::parse(&document::read_file(&self.file, limits::TEXT)?);
        if keys == Keys::default() {
            return Err(Error::NoApprovers(self.file.clone()));
        }
        Ok(keys)
    }

    /// Refuses a file that lets nobody approve.
    pub fn check(&self) -> Result<()> {
        self.keys().map(drop)
    }

    /// Whether a listed key has signed the gate's approval.
    pub fn have_signed(&self, gate: &Gate) -> Result<bool> {
        let (Some(approval), Some(signature)) = (&gate.approval, &gate.signature) else {
            return Ok(false);
        };
        self.have_signed_statement(signature, &gate.statement(approval.commit))
    }

    pub(super) fn have_signed_statement(&self, signature: &str, statement: &str) -> Result<bool> {
        let keys = self.keys()?;
        Ok(match self.repo.signer(signature, statement, &keys.ssh)? {
            Some(Signer::AllowedSsh) => true,
            Some(Signer::OpenPgp(own)) => own.iter().any(|key| keys.fingerprints.contains(key)),
            Some(Signer::NotInKeyring(id))
                if keys.fingerprints.iter().any(|k| k.ends_with(&id)) =>
            {
                return Err(Error::KeyNotInKeyring(id));
            }
            Some(Signer::NotInKeyring(_) | Signer::OtherSsh) | None => false,
        })
    }
}

/// Whether the gate has an approval that does not count here, for want of a listed key's signature.
pub fn lacks_signature(repo: &Repo, gate: &Gate) -> Result<bool> {
    match Approvers::of(repo) {
        Some(approvers) if gate.approval.is_some() => Ok(!approvers.have_signed(gate)?),
        _ => Ok(false),
    }
}

impl Keys {
    fn parse(file: &str) -> Self {
        let is_key_type = |word: &str| {
            ["ssh-", "ecdsa-", "sk-"]
                .iter()
                .any(|s| word.starts_with(s))
        };
        let mut keys = Self::default();
        for line in file.lines().map(str::trim) {
            if line.starts_with('#') {
                continue;
            }
            let words: Vec<_> = line.split_whitespace().collect();
            let is_key = |pair: &[&str]| is_key_type(pair[0]) && pair[1].starts_with("AAAA");
            match words.windows(2).position(is_key) {
                // A public key as it stands in its own file, without a name before it.
                Some(0) => keys.ssh.extend(["approver ", line, "\n"]),
                Some(_) => keys.ssh.extend([line, "\n"]),
                None => keys.fingerprints.extend(fingerprint(&words)),
            }
        }
        keys
    }
}

/// The fingerprint among the words of a line, whole or in the groups that `gpg` prints.
fn fingerprint(words: &[&str]) -> Option<String> {
    let is_hex = |word: &&&str| word.bytes().all(|digit| digit.is_ascii_hexdigit());
    let groups = words.iter().filter(is_hex).filter(|word| word.len() == 4);
    let whole = words.iter().filter(is_hex).map(ToString::to_string);
    whole
        .chain([groups.copied().collect()])
        .find(|digits| FINGERPRINT_LENGTHS.contains(&digits.len()))
        .map(|digits| digits.to_uppercase())
}

#[cfg(test)]
mod tests {
    use super::Keys;

    #[test]
    fn keys_are_read_as_people_paste_them() {
        let digits = "0123456789abcdef0123456789abcdef01234567";
        let keys = Keys::parse(&format!(
            "Our approvers\n\n# old ssh-ed25519 AAAAold\n  \
             ann@example.invalid ssh-ed25519 AAAAann\n\
             ssh-rsa AAAAbob bob@laptop\ncy@example.invalid {digits}\n\
             0123 4567 89AB CDEF 0123  4567 89AB CDEF 0123 4567\n89ABCDEF01234567\n"
        ));
        assert_eq!(
            keys.ssh,
            "ann@example.invalid ssh-ed25519 AAAAann\napprover ssh-rsa AAAAbob bob@laptop\n"
        );
        assert_eq!(keys.fingerprints, vec![digits.to_uppercase(); 2]);
    }
}
