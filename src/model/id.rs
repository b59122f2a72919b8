//! Identifiers. Ids are random or derived from content, never counted, so clones need no agreement.

use std::fmt;
use std::str::FromStr;

use gix::ObjectId;
use sha2::{Digest as _, Sha256};

use super::InvalidInput;
use super::serial::Parsed;

const ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";

/// A letter that says what is named, a hyphen, and ten base-32 characters.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id<const KIND: char>([u8; 10]);

pub type TaskId = Id<'t'>;
pub type HandoffId = Id<'h'>;
pub type MessageId = Id<'m'>;
pub type AgentId = Id<'a'>;
pub type EventId = Id<'e'>;
pub type StepId = Id<'s'>;
pub type EffortId = Id<'f'>;
/// A short digest that tells whether some content has changed.
pub type Sum = Id<'x'>;

impl<const KIND: char> Id<KIND> {
    pub fn from_bits(bits: u64) -> Self {
        Self(std::array::from_fn(|n| {
            ALPHABET[(bits >> (5 * n)) as usize % 32]
        }))
    }

    /// The id that every clone derives from these parts.
    pub fn derived(parts: &[&str]) -> Self {
        let Digest(hash) = Digest::of(parts.join("\0"));
        Self::from_bits(u64::from_le_bytes(std::array::from_fn(|n| hash[n])))
    }

    /// The same characters as an id of another kind, for a record that an event implies.
    pub fn cast<const OTHER: char>(self) -> Id<OTHER> {
        Id(self.0)
    }

    /// The ten characters after the hyphen.
    pub fn body(&self) -> &str {
        str::from_utf8(&self.0).expect("the alphabet is ASCII")
    }

    pub fn from_body(body: &str) -> Option<Self> {
        let bytes: [u8; 10] = body.as_bytes().try_into().ok()?;
        Self::could_begin(body).then_some(Self(bytes))
    }

    /// The id that `text` spells out in full.
    pub fn from_text(text: &str) -> Option<Self> {
        Self::from_body(text.strip_prefix(KIND)?.strip_prefix('-')?)
    }

    /// Whether the body of some id begins with these characters.
    pub fn could_begin(prefix: &str) -> bool {
        let in_alphabet =
            |c| matches!(c, b'0'..=b'9' | b'a'..=b'z') && !matches!(c, b'i' | b'l' | b'o' | b'u');
        prefix.len() <= 10 && prefix.bytes().all(in_alphabet)
    }
}

impl<const KIND: char> fmt::Display for Id<KIND> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Write::write_char(f, KIND)?;
        f.write_str("-")?;
        f.write_str(self.body())
    }
}

impl<const KIND: char> fmt::Debug for Id<KIND> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl<const KIND: char> FromStr for Id<KIND> {
    type Err = InvalidInput;

    fn from_str(text: &str) -> Result<Self, InvalidInput> {
        Self::from_text(text).ok_or_else(|| {
            InvalidInput::malformed("id", text, "an id is a letter, a hyphen and ten characters")
        })
    }
}

impl<const KIND: char> serde::Serialize for Id<KIND> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de, const KIND: char> serde::Deserialize<'de> for Id<KIND> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(Parsed::default())
    }
}

/// A SHA-256, which stands in for text that must not be stored or cannot be a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest([u8; 32]);

impl Digest {
    pub fn of(content: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(content).into())
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        ObjectId::Sha256(self.0).fmt(f)
    }
}

impl FromStr for Digest {
    type Err = InvalidInput;

    fn from_str(text: &str) -> Result<Self, InvalidInput> {
        match ObjectId::from_hex(text.as_bytes()) {
            Ok(ObjectId::Sha256(bytes)) => Ok(Self(bytes)),
            _ => Err(InvalidInput::malformed(
                "digest",
                text,
                "a digest is 64 hexadecimal digits",
            )),
        }
    }
}

stored_as_text!(Digest);

/// A commit of the user's project, as opposed to a version of the ledger.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CommitId(pub ObjectId);

impl CommitId {
    pub fn short(self) -> String {
        self.0.to_hex_with_len(8).to_string()
    }
}

impl fmt::Display for CommitId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for CommitId {
    type Err = InvalidInput;

    fn from_str(text: &str) -> Result<Self, InvalidInput> {
        ObjectId::from_hex(text.as_bytes()).map(Self).map_err(|_| {
            InvalidInput::malformed("commit", text, "a commit id is 40 or 64 hexadecimal digits")
        })
    }
}

stored_as_text!(CommitId);
