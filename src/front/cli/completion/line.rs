//! A command line as far as the cursor. It is split into words, and nothing in it is run.

use std::path::{Path, PathBuf};

/// Stands at the cursor while the line is split, so that there is always a last word.
const CURSOR: char = '\u{2038}';
/// The options of git that take the next word as their value.
const OPTIONS_WITH_VALUE: [&str; 5] = ["-C", "-c", "--git-dir", "--work-tree", "--namespace"];

pub struct TypedLine {
    /// The subcommand's own name, its arguments, and last the word under the cursor.
    pub words: Vec<String>,
    /// Where it would run, which `git -C` changes.
    pub folder: PathBuf,
    /// The last word, up to a quote that is still open.
    before_open_quote: Option<String>,
}

impl TypedLine {
    /// Nothing, if the cursor is not among our arguments.
    pub fn parse(line: &str) -> Option<Self> {
        let (mut words, before_open_quote) = match split(line, "") {
            Some(words) => (words, None),
            None => split_with_open_quote(line)?,
        };
        let program = Path::new(words.first()?).file_stem()?;
        let mut folder = PathBuf::from(".");
        let mut own_name = 0;
        // Git may go by an alias, and so may the subcommand.
        if program != "git-handoff" && program != "handoff" {
            own_name = 1;
            while let Some(option) = words.get(own_name).filter(|word| word.starts_with('-')) {
                if option == "-C" {
                    folder.push(with_home(words.get(own_name + 1)?)?);
                }
                let takes_value = OPTIONS_WITH_VALUE.contains(&option.as_str());
                own_name += if takes_value { 2 } else { 1 };
            }
        }
        if words.len() < own_name + 2 {
            return None;
        }
        words.drain(..own_name);
        Some(Self {
            words,
            folder,
            before_open_quote,
        })
    }

    /// What bash has to insert for the last word to become `word`. It inserts that as it is, so
    /// this is where a name such as `$(reboot)` is made harmless.
    ///
    /// Bash replaces what follows an open quote, or else what follows the last `=` or `:`.
    pub fn bash_replacement(&self, word: &str) -> Option<String> {
        if let Some(kept) = &self.before_open_quote {
            let rest = word.strip_prefix(kept)?;
            let is_inert = !rest.contains(['$', '`', '\\', '!', '"', '\'']);
            return is_inert.then(|| rest.to_owned());
        }
        let typed = self.words.last()?;
        let kept = typed.rfind(['=', ':']).map_or(0, |at| at + 1);
        // The user's own tilde is meant to be expanded.
        let home = if typed[kept..].starts_with("~/") {
            "~/"
        } else {
            ""
        };
        let mut replacement = home.to_owned();
        for letter in word.get(kept + home.len()..)?.chars() {
            if letter.is_ascii() && !letter.is_alphanumeric() && !"-_./,=:+".contains(letter) {
                replacement.push('\\');
            }
            replacement.push(letter);
        }
        if !word.ends_with('/') {
            replacement.push(' ');
        }
        Some(replacement)
    }
}

fn with_home(path: &str) -> Option<PathBuf> {
    match Path::new(path).strip_prefix("~") {
        Ok(below) => Some(std::env::home_dir()?.join(below)),
        Err(_) => Some(path.into()),
    }
}

/// The words of `line`, once `closing` has ended it.
fn split(line: &str, closing: &str) -> Option<Vec<String>> {
    let mut words = shlex::split(&format!("{line}{CURSOR}{closing}"))?;
    let last = words.last_mut()?;
    (last.pop() == Some(CURSOR)).then_some(words)
}

fn split_with_open_quote(line: &str) -> Option<(Vec<String>, Option<String>)> {
    ["\"", "'"].into_iter().find_map(|quote| {
        let words = split(line, quote)?;
        let (before, _) = line.rsplit_once(quote)?;
        Some((words, split(before, "")?.pop()))
    })
}

#[cfg(test)]
mod tests {
    use super::TypedLine;

    #[test]
    fn the_words_begin_at_the_subcommand_however_it_is_called() {
        for line in [
            "git handoff show re",
            "git-handoff show re",
            "/opt/bin/git-handoff  show 're",
            "handoff show \"re",
            "g --no-pager -c a.b=c ho show r\\e",
        ] {
            assert_eq!(TypedLine::parse(line).unwrap().words[1..], ["show", "re"]);
        }
    }

    #[test]
    fn a_space_begins_an_empty_word() {
        let line = TypedLine::parse("git -C 'my app' handoff show ").unwrap();
        assert_eq!(line.words, ["handoff", "show", ""]);
        assert_eq!(line.folder, std::path::Path::new("./my app"));
    }

    #[test]
    fn a_cursor_that_is_not_among_our_arguments_gets_nothing() {
        for line in [
            "",
            "git",
            "git handoff",
            "git -C",
            "git -C ",
            "git handoff # sh",
        ] {
            assert!(TypedLine::parse(line).is_none(), "{line}");
        }
    }

    #[test]
    fn bash_gets_the_part_that_it_replaces_with_nothing_to_expand() {
        for (typed, word, replacement) in [
            ("An", "Ann Lee", Some(r"Ann\ Lee ")),
            ("", "$(reboot)", Some(r"\$\(reboot\) ")),
            ("--label=area:", "--label=area:maps", Some("maps ")),
            ("sr", "src/", Some("src/")),
            ("~/my", "~/my plans/", Some(r"~/my\ plans/")),
            ("--to='Ann L", "--to=Ann Lee", Some("Ann Lee")),
            ("\"", "$(reboot)", None),
        ] {
            let line = TypedLine::parse(&format!("git handoff send {typed}")).unwrap();
            assert_eq!(line.bash_replacement(word).as_deref(), replacement);
        }
    }
}
