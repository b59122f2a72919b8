//! Macros for the three shapes that stored types take.

/// Derives what a stored type needs, and leaves absent, empty and false fields out of its encoding.
macro_rules! stored {
    ($($item:tt)*) => {
        #[serde_with::apply(
            Option => #[serde(default, skip_serializing_if = "Option::is_none")],
            Vec => #[serde(default, skip_serializing_if = "Vec::is_empty")],
            BTreeMap =>
                #[serde(default, skip_serializing_if = "std::collections::BTreeMap::is_empty")],
            IndexMap => #[serde(default, skip_serializing_if = "indexmap::IndexMap::is_empty")],
            bool => #[serde(default, skip_serializing_if = "std::ops::Not::not")],
        )]
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        $($item)*
    };
}

/// Defines an enum of plain words, each with the one spelling that is stored, printed and typed.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident($what:literal) { $($variant:ident = $word:literal),+ $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        pub enum $name { $(#[serde(rename = $word)] $variant),+ }

        impl $name {
            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $word),+ }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::model::InvalidInput;

            fn from_str(typed: &str) -> Result<Self, Self::Err> {
                let slug = $crate::model::text::slug;
                let mut words = [$(Self::$variant),+].into_iter();
                let expected = concat!("use one of:" $(, " ", $word)+);
                words
                    .find(|word| slug(word.as_str()) == slug(typed))
                    .ok_or_else(|| $crate::model::InvalidInput::malformed($what, typed, expected))
            }
        }
    };
}

/// Stores a type as the text that its `Display` writes and its `FromStr` reads.
macro_rules! stored_as_text {
    ($name:ty) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_str($crate::model::serial::Parsed::default())
            }
        }
    };
}

pub(crate) use words;
