//! Credentials that have no shape of their own, and are known by where they stand: in a URL, a
//! header or an assignment.
//!
//! Source files are full of such places, so only the ledger's text is held to this.

/// How much of a value is looked at, which keeps the cost of a search in line with its text.
const WINDOW: usize = 300;

/// How the name of a setting ends if its value is a credential, without case or separators.
const SECRET_NAMES: [&str; 8] = [
    "secret",
    "token",
    "password",
    "passwd",
    "apikey",
    "secretkey",
    "accesskey",
    "privatekey",
];

/// What people write where a credential would go.
const STAND_INS: [&str; 22] = [
    "bar",
    "changeme",
    "dummy",
    "example",
    "fake",
    "foo",
    "here",
    "mypassword",
    "mysecretpassword",
    "pass",
    "passwd",
    "password",
    "placeholder",
    "pw",
    "pwd",
    "redacted",
    "sample",
    "secret",
    "test",
    "todo",
    "token",
    "your",
];

/// The kind of credential that `text` appears to hold.
pub(super) fn find(text: &str) -> Option<&'static str> {
    for (at, sign) in text.match_indices([':', '=']) {
        let before = &text[text.ceil_char_boundary(at.saturating_sub(WINDOW))..at];
        let after = &text[at + 1..text.floor_char_boundary(at + WINDOW)];
        if let Some(address) = after.strip_prefix("//") {
            if has_password(address) {
                return Some("a password in a URL");
            }
            continue;
        }
        let name = last_name(before);
        let folded = name.to_lowercase().replace(['_', '-'], "");
        if folded.ends_with("authorization") && is_authorization(after) {
            return Some("an Authorization header");
        }
        // "The token: …" is also how a sentence goes on.
        let may_be_prose = sign == ":" && SECRET_NAMES.contains(&&*name.to_lowercase());
        let shortest = if may_be_prose { 16 } else { 8 };
        if SECRET_NAMES.iter().any(|end| folded.ends_with(end))
            && looks_real(first_value(after), shortest)
        {
            return Some("the value of a secret setting");
        }
    }
    None
}

fn is_quote(c: char) -> bool {
    matches!(c, '"' | '\'' | '`')
}

/// The name with which `text` ends, quoted or not.
fn last_name(text: &str) -> &str {
    let text = text.trim_end_matches(' ').trim_end_matches(is_quote);
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    &text[text.trim_end_matches(is_in_name).len()..]
}

/// The word with which `text` begins, without its quotes or a sentence's punctuation.
fn first_value(text: &str) -> &str {
    let text = text.trim_start_matches(' ').trim_start_matches(is_quote);
    let mut words = text.split(|c: char| c.is_whitespace() || is_quote(c) || c == '&');
    let word = words.next().unwrap_or_default();
    if word.contains("...") {
        return word;
    }
    word.trim_end_matches(['.', ',', ';', ')'])
}

/// `address` is what follows a URL's `//`.
fn has_password(address: &str) -> bool {
    let mut parts = address.split(|c: char| c.is_whitespace() || is_quote(c) || c == '/');
    let host = parts.next().unwrap_or_default();
    let login = host.rsplit_once('@').map(|(login, _)| login);
    login
        .and_then(|login| login.split_once(':'))
        .is_some_and(|(user, password)| password != user && !is_placeholder(password))
}

fn is_authorization(value: &str) -> bool {
    let scheme = first_value(value);
    let credential = value.split_once(scheme).map_or("", |(_, rest)| rest);
    let is_scheme = ["basic", "bearer", "token"].contains(&&*scheme.to_lowercase());
    if is_scheme {
        looks_real(first_value(credential), 12)
    } else {
        looks_real(scheme, 20)
    }
}

fn is_placeholder(value: &str) -> bool {
    let is_reference = value.starts_with(['$', '%', '[', '*'])
        || value.contains(['<', '{', '(', '…'])
        || value.contains("...");
    let lower = value.to_lowercase();
    let is_blotted = lower.contains("xxx") || !value.contains(char::is_alphanumeric);
    let is_variable = value.chars().all(|c| c.is_ascii_uppercase() || c == '_');
    let mut words = lower.split(['-', '_', '.']);
    let is_worded = words
        .clone()
        .all(|word| word.chars().all(char::is_alphabetic));
    let is_stand_in = is_worded && words.any(|word| STAND_INS.contains(&word));
    is_reference || is_blotted || is_variable || is_stand_in || lower.contains("example")
}

/// Whether a value looks made up to be a credential, and not like a word, a path or code.
fn looks_real(value: &str, shortest: usize) -> bool {
    let count = |test: fn(&u8) -> bool| value.bytes().filter(test).count();
    let digits = count(u8::is_ascii_digit);
    let upper = count(u8::is_ascii_uppercase);
    let lower = count(u8::is_ascii_lowercase);
    // A name in camel case has a capital for every few letters, and a random one far more.
    let is_scrambled = value.len() >= 16 && upper.min(lower) * 3 >= value.len();
    let is_elsewhere = value.starts_with(['/', '~', '.'])
        || value.contains("://")
        || value.contains("env.")
        || value.contains('[');
    value.len() >= shortest
        && ((digits > 0 && upper + lower > 0) || is_scrambled)
        && !is_elsewhere
        && !is_placeholder(value)
}

#[cfg(test)]
mod tests {
    use super::find;

    #[test]
    fn a_credential_is_known_by_its_place() {
        for text in [
            "postgres://admin:tulip-4471-anvil@db.example.invalid/app",
            "Use `redis://:hunter2@cache:6379` for now.",
            "https://ci:p@ss%20w0rd@host/x.git",
            "curl -H 'Authorization: Bearer 9f8e7d6c5b4a39281706' localhost",
            r#"{"authorization": "Basic YWRtaW46aHVudGVyMg=="}"#,
            "Proxy-Authorization: 8d2f1c0b9a7e6d5c4b3a2f1e",
            "export SESSION_SECRET=8d2f1c0b9a7e",
            "DB_PASSWORD = \"tulip-4471-anvil\"",
            "client_secret: 'Zq8vN2mK4p'",
            "deployToken=wJalrXUtnFEMIbPxRfiCYqQz",
            "https://host/hook?access_token=8d2f1c0b9a7e&page=2",
        ] {
            assert!(find(text).is_some(), "{text}");
        }
    }

    #[test]
    fn placeholders_and_prose_pass() {
        for text in [
            "postgres://user:password@localhost/app",
            "postgres://postgres:postgres@localhost:5432/test",
            "mysql://app:${DB_PASSWORD}@db/app and amqp://app:<pw>@mq",
            "https://bot:****@host, https://bot:TOKEN@host, https://bot:your-token@host",
            "postgres://admin:REDACTED@db/app",
            "ssh://git@host:2222/x.git and https://host:8443/@scope/a:b@2",
            "Authorization: Bearer $TOKEN",
            "Authorization: Bearer eyJhbGciOiJIUzI1NiJ9...",
            "Authorization: required on every endpoint since 2024",
            "The password: bcrypt2b, with a cost of 12. Reset the token: see RFC6749.",
            "API_TOKEN=your-token-here, SESSION_SECRET=changeme, GH_TOKEN=ghp_xxxxxxxx1",
            "JWT_SECRET=$(openssl rand -hex 32) and S3_SECRET=/run/secrets/s3_key",
            "let token = process.env.S3_TOKEN; csrf_token = fetchCsrfTokenFromPage",
            "max_token=1000000000, API_TOKEN=, if token == expected2024",
        ] {
            assert_eq!(find(text), None, "{text}");
        }
    }
}
