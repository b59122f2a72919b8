//! Users' text, checked once at the edge so that the type vouches for it afterwards.

use unicode_normalization::UnicodeNormalization;

use super::text::{clip, is_plain, is_unprintable, slug};
use super::{Id, InvalidInput, TaskId, limits};

/// Defines a type of text that `$check` has let through and tidied.
macro_rules! checked_text {
    ($(#[$doc:meta])* $name:ident, $check:expr) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
        pub struct $name(String);

        impl std::str::FromStr for $name {
            type Err = InvalidInput;

            fn from_str(text: &str) -> Result<Self, InvalidInput> {
                let check: fn(&str) -> Result<String, InvalidInput> = $check;
                check(text).map(Self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_str($crate::model::serial::Parsed::default())
            }
        }

        impl std::ops::Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

pub(super) use checked_text;

checked_text!(
    /// One line of at most 500 characters.
    Title,
    |text| {
        let line = one_line("title", text)?;
        limits::TITLE.check(line.chars().count()).map(|()| line)
    }
);

checked_text!(
    /// One line that may be as long as a text: a step or a criterion.
    Line,
    |text| limits::TEXT.check(text.len()).and_then(|()| one_line("text", text))
);

checked_text!(
    /// Prose of any number of lines, with Unix line ends and no blank lines around it. May be
    /// empty.
    Text,
    |text| {
        limits::TEXT.check(text.len())?;
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        Ok(text.trim_start_matches('\n').trim_end().to_owned())
    }
);

checked_text!(
    /// What an actor, a harness or a sprint is called. Compare with [`Name::folded`].
    Name,
    |text| name("name", text.trim())
);

checked_text!(
    /// A word that the user chose for a task, which ignores case.
    Alias,
    |text| match name("alias", text.trim())? {
        alias if alias.contains(char::is_whitespace) || TaskId::from_text(&alias).is_some() => {
            let expected = "an alias is one word that is not shaped like a task id";
            Err(InvalidInput::malformed("alias", text, expected))
        }
        alias => Ok(alias),
    }
);

checked_text!(
    /// A word or a few that tasks are grouped by. It is kept in lower case, and commas part one
    /// label from the next.
    Label,
    |text| {
        if text.contains(',') {
            return Err(InvalidInput::malformed("label", text, "a label has no comma"));
        }
        let words: Vec<_> = text.split_whitespace().collect();
        name("label", &words.join(" ").to_lowercase().nfc().to_string())
    }
);

checked_text!(
    /// A name in lower case with hyphens: a template, a field, a workflow, a step, a role or an
    /// outcome.
    Slug,
    |text| name("name", &slug(text))
);

checked_text!(
    /// A name that git allows for a branch, and that no command can take for a flag.
    Branch,
    |text| {
        limits::PATH.check(text.len())?;
        let full_name = gix::refs::FullName::try_from(format!("refs/heads/{text}"));
        if text.starts_with('-') || full_name.is_err() {
            let expected = "see `git help check-ref-format`";
            return Err(InvalidInput::malformed("branch name", text, expected));
        }
        Ok(text.to_owned())
    }
);

fn one_line(what: &'static str, text: &str) -> Result<String, InvalidInput> {
    let text = text.trim();
    if text.is_empty() {
        return Err(InvalidInput::malformed(what, text, "it must not be empty"));
    }
    if is_plain(text) {
        return Ok(text.to_owned());
    }
    let lines = text
        .split([
            '\n', '\r', '\u{b}', '\u{c}', '\u{85}', '\u{2028}', '\u{2029}',
        ])
        .map(str::trim);
    Ok(lines
        .filter(|line| !line.is_empty())
        .collect::<Vec<_>>()
        .join(" "))
}

fn name(what: &'static str, text: &str) -> Result<String, InvalidInput> {
    limits::NAME.check(text.chars().count())?;
    if text.is_empty() || (!is_plain(text) && text.contains(is_unprintable)) {
        return Err(InvalidInput::malformed(
            what,
            text,
            "it must be one line of printable characters",
        ));
    }
    Ok(text.to_owned())
}

impl Title {
    /// A test of whether another title has nearly the same words.
    pub fn resembles(&self) -> impl Fn(&Title) -> bool {
        fn words(title: &str) -> impl Iterator<Item = &str> {
            let filler = |word: &&str| {
                ["a", "an", "the"]
                    .iter()
                    .any(|filler| word.eq_ignore_ascii_case(filler))
            };
            let words = title
                .split(|c: char| !c.is_alphanumeric())
                .filter(move |word| !filler(word));
            words
                .map(|word| word.strip_suffix('s').unwrap_or(word))
                .filter(|word| !word.is_empty())
        }
        let own: Vec<&str> = words(self).collect();
        move |other| {
            let mut shared = 0;
            let mut total = own.len();
            for word in words(other) {
                total += 1;
                shared += usize::from(own.iter().any(|own| own.eq_ignore_ascii_case(word)));
                // No run of shared words can make up for this many strange ones.
                if (total - own.len() - shared) * 2 >= own.len() {
                    return false;
                }
            }
            // Dice's coefficient above 0.8, which "Rework module 1" and "Rework module 2" do not
            // reach.
            shared * 10 > total * 4
        }
    }

    /// As much of `text` as a title holds, or nothing if it is blank.
    pub fn clipped(text: &str) -> Option<Self> {
        clip(&one_line("title", text).ok()?, limits::TITLE.most)
            .parse()
            .ok()
    }
}

impl Text {
    /// Text that the product composed itself, cut to the limit rather than refused.
    pub fn clipped(text: &str) -> Self {
        Self(
            text[..text.floor_char_boundary(limits::TEXT.most)]
                .trim_end()
                .to_owned(),
        )
    }

    /// Refuses an empty text. `what` is what the error calls it.
    pub fn check_filled(&self, what: &'static str) -> Result<(), InvalidInput> {
        if self.is_empty() {
            Err(InvalidInput::malformed(what, "", "it must not be empty"))
        } else {
            Ok(())
        }
    }

    pub fn filled(self) -> Option<Self> {
        (!self.is_empty()).then_some(self)
    }
}

impl Name {
    pub fn folded(&self) -> String {
        self.to_lowercase()
    }

    /// A name that is written in the source, and so known to be valid.
    pub fn known(name: impl Into<String>) -> Self {
        Self(name.into())
    }
}

impl Slug {
    /// A slug that is written in the source, and so known to be valid.
    pub fn known(slug: &'static str) -> Self {
        Self(slug.to_owned())
    }
}

impl Branch {
    /// `folder/name`, if `name` can stand in a branch as it is and needs no quotes in a shell.
    pub fn plain(folder: &str, name: &str) -> Option<Self> {
        let is_plain = name
            .chars()
            .all(|c| c.is_alphanumeric() || "/-_.".contains(c));
        if is_plain {
            format!("{folder}/{name}").parse().ok()
        } else {
            None
        }
    }

    pub fn for_id<const KIND: char>(folder: &'static str, id: Id<KIND>) -> Self {
        Self(format!("{folder}/{id}"))
    }
}
