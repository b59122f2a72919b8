//! The names that sessions are given.

use super::{AgentId, Name};

#[rustfmt::skip]
const ROSTER: [&str; 100] = [
    "Amaterasu", "Anahita", "Anansi", "Anubis", "Apsu", "Arawn", "Ariadne", "Artemis", "Asase",
    "Atabey", "Atlas", "Baldr", "Bastet", "Benzaiten", "Bochica", "Bragi", "Brigid", "Calypso",
    "Ceridwen", "Chaac", "Chiron", "Circe", "Dagda", "Daedalus", "Dangun", "Danu", "Dazhbog",
    "Ebisu", "Enki", "Enkidu", "Epona", "Eshu", "Fenrir", "Freya", "Fujin", "Fuxi", "Gabija",
    "Garuda", "Geb", "Gilgamesh", "Glooscap", "Haumea", "Hathor", "Hecate", "Heimdall", "Hermes",
    "Hestia", "Hina", "Houyi", "Huracan", "Idunn", "Illapa", "Ilmarinen", "Inanna", "Inari", "Inti",
    "Ixchel", "Janus", "Jatayu", "Khepri", "Khonsu", "Kukulkan", "Laima", "Louhi", "Lugh", "Maat",
    "Marduk", "Maui", "Mawu", "Mayari", "Mielikki", "Mimir", "Minerva", "Mokosh", "Nabu", "Ninsun",
    "Njord", "Nuwa", "Nyame", "Ogun", "Orpheus", "Oshun", "Pangu", "Pele", "Perun", "Pomona",
    "Raijin", "Rhiannon", "Sedna", "Selene", "Seshat", "Simurgh", "Skadi", "Tangaroa", "Tapio",
    "Thoth", "Tlaloc", "Ushas", "Veles", "Zorya",
];

/// Every name that `agent` may take, in the order to try them: the roster, then `Anansi 2` and so
/// on.
///
/// Each agent enters the roster at its own point, so clones that hand out names while apart rarely
/// clash.
pub fn names(agent: AgentId) -> impl Iterator<Item = Name> {
    let start = agent
        .body()
        .bytes()
        .fold(0, |sum, byte| (sum * 31 + usize::from(byte)) % ROSTER.len());
    (0..).map(move |turn| {
        let name = ROSTER[(start + turn) % ROSTER.len()];
        match turn / ROSTER.len() {
            0 => Name::known(name),
            round => Name::known(format!("{name} {}", round + 1)),
        }
    })
}
