//! Credentials that have no shape of their own, and are known by where they stand: in a URL, a
//! header or an assignment.
//!
//! Source files are full of such places, so only the ledger's text is held to this.

use super::text::clip;
use super::{CommitId, TaskId, Timestamp};

/// How much of a value is looked at, which keeps the cost of a search in line with its text.
const WINDOW: usize = 300;

/// How the name of a setting ends if its value is a credential, without case or separators.
const SECRET_NAMES: [&str; 9] = [
    "secret",
    "token",
    "password",
    "passwd",
    "apikey",
    "secretkey",
    "secretkeybase",
    "accesskey",
    "privatekey",
];

/// What people write where a credential would go.
const STAND_INS: &str = "bar changeme credentials dummy example expired fake foo here invalid \
    mypassword mysecretpassword pass passwd password placeholder pw pwd redacted sample secret \
    secrets test todo token your";

/// A credential in a text.
pub(super) struct Found<'t> {
    /// What it is, in words that tell where it stands.
    pub kind: String,
    pub value: &'t str,
}

/// The credential that `text` appears to hold, in words that tell where it stands.
pub(super) fn find(text: &str) -> Option<String> {
    Some(find_each(text).next()?.kind)
}

pub(super) fn find_each(text: &str) -> impl Iterator<Item = Found<'_>> {
    text.match_indices([':', '=']).filter_map(|(at, sign)| {
        let before = &text[text.ceil_char_boundary(at.saturating_sub(WINDOW))..at];
        let after = &text[at + 1..text.floor_char_boundary(at + WINDOW)];
        find_at(before, sign, after)
    })
}

fn find_at<'t>(before: &str, sign: &str, after: &'t str) -> Option<Found<'t>> {
    let (name, before_name) = last_name(before);
    if let Some(address) = after.strip_prefix("//") {
        return Some(Found {
            value: password_at(address)?,
            kind: format!("a password in a URL that begins {name}://"),
        });
    }
    if sign == ":" && (after.starts_with(':') || before.ends_with(':')) {
        return None;
    }
    if folded(name).ends_with("authorization") {
        return Some(Found {
            value: authorization(after)?,
            kind: "an Authorization header".to_owned(),
        });
    }
    if !is_secret_name(name) {
        return None;
    }
    let after = without_type(after);
    let value = first_value(after);
    // "The token: …" is also how a sentence goes on, and "csrf_token: …" a description.
    let may_be_prose = sign == ":"
        && name.contains(char::is_lowercase)
        && !after.trim_start().starts_with(is_quote);
    let stands_alone = !before_name
        .trim_end_matches(' ')
        .ends_with(char::is_alphabetic)
        && after
            .lines()
            .next()
            .is_some_and(|line| line.trim() == value)
        && value.len() >= 12
        && value.matches(char::is_numeric).count() >= 3;
    let is_credential = looks_real(value, 8) && (!may_be_prose || stands_alone || is_random(value));
    is_credential.then(|| Found {
        kind: format!("the value of {}", clip(name, 60)),
        value,
    })
}

fn folded(name: &str) -> String {
    name.to_lowercase().replace(['_', '-'], "")
}

pub(super) fn is_secret_name(name: &str) -> bool {
    let folded = folded(name);
    SECRET_NAMES.iter().any(|end| folded.ends_with(end)) || name.ends_with("_PASS")
}

fn is_quote(c: char) -> bool {
    matches!(c, '"' | '\'' | '`')
}

/// The name with which `text` ends, whatever quotes or marks it, and what comes before that.
fn last_name(text: &str) -> (&str, &str) {
    let text = text.trim_end_matches(|c| is_quote(c) || " *]:".contains(c));
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    let (before, name) = text.split_at(text.trim_end_matches(is_in_name).len());
    (name, before)
}

/// What follows `: TYPE =` in a declaration, or all of `text`.
fn without_type(text: &str) -> &str {
    match text.split_once(" = ") {
        Some((kind, value)) if kind.starts_with(' ') && !kind.trim().contains(' ') => value,
        _ => text,
    }
}

/// The word with which `text` begins, without its quotes or a sentence's punctuation.
pub(super) fn first_value(text: &str) -> &str {
    let text = text.strip_prefix("** ").unwrap_or(text);
    let text = text.trim_start_matches(' ').trim_start_matches(is_quote);
    let mut words = text.split(|c: char| c.is_whitespace() || is_quote(c) || c == '&');
    let word = words.next().unwrap_or_default();
    if word.contains("...") {
        return word;
    }
    word.trim_end_matches(['.', ',', ';', ')'])
}

/// The password of the first URL in `text`, if it looks made up.
pub(super) fn in_url(text: &str) -> Option<&str> {
    password_at(text.split_once("://")?.1).filter(|password| is_made_up(password))
}

/// Whether a word looks like a credential, wherever it stands.
pub(super) fn is_made_up(word: &str) -> bool {
    looks_real(word, 8)
}

/// `address` is what follows a URL's `//`.
fn password_at(address: &str) -> Option<&str> {
    let url = address
        .split(|c: char| c.is_whitespace() || is_quote(c))
        .next()?;
    let (user, rest) = url.split_once(':')?;
    let is_port = rest.split(['/', '?', '#']).next()?.parse::<u16>().is_ok();
    let first = rest.find('@')?;
    let host_ends = rest[first..]
        .find(['/', '?'])
        .map_or(rest.len(), |end| first + end);
    let (password, _) = rest[..host_ends].rsplit_once('@')?;
    let is_path = user.contains(['/', '['])
        || password.ends_with('/')
        || rest.contains("@sha256:")
        || (user.contains('@') && password.contains('/'));
    (!is_port && !is_path && password != user && !is_placeholder(password)).then_some(password)
}

/// The credential in the value of an Authorization header.
fn authorization(value: &str) -> Option<&str> {
    let scheme = first_value(value);
    if !["basic", "bearer", "token"].contains(&&*scheme.to_lowercase()) {
        return looks_real(scheme, 20).then_some(scheme);
    }
    let credential = first_value(value.split_once(scheme)?.1);
    looks_real(credential, 12).then_some(credential)
}

pub(super) fn is_placeholder(value: &str) -> bool {
    let is_reference = value.starts_with(['$', '%', '[', '*', '('])
        || value.contains(['<', '{', '…'])
        || value.contains("...");
    let lower = value.to_lowercase();
    let is_blotted = lower.contains("xxx") || !value.contains(char::is_alphanumeric);
    let is_variable = value.chars().all(|c| c.is_ascii_uppercase() || c == '_');
    let mut words = lower.split(['-', '_', '.']);
    let is_word = |word: &str| word.len() <= 3 || word.chars().all(char::is_alphabetic);
    let is_stand_in = words.clone().all(is_word)
        && words.any(|word| STAND_INS.split_whitespace().any(|known| known == word));
    is_reference || is_blotted || is_variable || is_stand_in || lower.contains("example")
}

/// Whether a value names something: a file, a variable, a call, a task, a ticket, a version or a
/// time.
pub(super) fn is_a_name(value: &str) -> bool {
    let is_identifier = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let callee = value.split(['(', '[']).next().unwrap_or_default();
    let is_code = callee
        .split(['.', ':'])
        .all(|part| part.is_empty() || is_identifier(part))
        && (callee != value || (value.contains('.') && !is_random(value)));
    let is_path = (value.contains('/') || value.starts_with("arn:")) && !is_random(value);
    let is_ticket = value.contains('-')
        && value.len() <= 20
        && value.starts_with(|c: char| c.is_ascii_uppercase())
        && !value.contains(char::is_lowercase);
    let is_number = value.split_once('.').is_some_and(|(whole, rest)| {
        whole.parse::<u16>().is_ok() && rest.starts_with(char::is_numeric) && !is_random(value)
    });
    is_code
        || is_path
        || is_ticket
        || is_number
        || ["Token", "Key"].iter().any(|end| value.ends_with(end))
        || value.contains("://")
        || TaskId::from_text(value).is_some()
        || value.parse::<Timestamp>().is_ok()
}

/// Whether a value has a long run of characters that nobody would choose, and is no commit's id.
pub(super) fn is_random(value: &str) -> bool {
    let is_mixed = |run: &str| {
        let kind = |c: u8| (c.is_ascii_digit(), c.is_ascii_uppercase());
        let pairs = run.as_bytes().windows(2);
        let changes = pairs.filter(|pair| kind(pair[0]) != kind(pair[1])).count();
        run.len() >= 12 && changes * 5 >= run.len() * 2
    };
    let mut runs = value.split(|c: char| !c.is_ascii_alphanumeric());
    runs.any(is_mixed) && value.parse::<CommitId>().is_err()
}

/// Whether a value looks made up to be a credential, and not like a word or a name.
fn looks_real(value: &str, shortest: usize) -> bool {
    let count = |test: fn(&u8) -> bool| value.bytes().filter(test).count();
    let digits = count(u8::is_ascii_digit);
    let upper = count(u8::is_ascii_uppercase);
    let lower = count(u8::is_ascii_lowercase);
    // A name in camel case has a capital for every few letters, and a random one far more.
    let is_scrambled = value.len() >= 16 && upper.min(lower) * 3 >= value.len();
    value.len() >= shortest
        && ((digits > 0 && upper + lower > 0) || is_scrambled)
        && !is_a_name(value)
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
            "**Authorization:** Bearer 9f8e7d6c5b4a39281706f5e4d3c2b1a0",
            "**JWT_SECRET**: k8Jd92mQx7Lp0ZtR",
            "SECRET_KEY='django-insecure-x7$k(2m!q9@z#v&4w^e8r*t1y)u3i'",
            "SECRET_KEY_BASE=9f8e7d6c5b4a39281706f5e4d3c2b1a09f8e7d6c5b4a",
            "GH_TOKEN=9f8e7d6c5b4a39281706f5e4d3c2b1a0deadbeef",
            r#"os.environ["API_TOKEN"] = "k8Jd92mQx7Lp0ZtR""#,
            r#"apiToken := "k8Jd92mQx7Lp0ZtR""#,
            r#"const API_TOKEN: &str = "k8Jd92mQx7Lp0ZtR";"#,
            "AWS_SECRET=/k8Jd92mQx7Lp0ZtR+abcDEF123ghi==",
            "postgres://app:Xk29/fjQ0pLm@db/app",
            "DB_PASS=k8Jd92mQx7Lp0ZtR",
            "db:\n  password: tulip-4471-anvil\n",
            "SESSION_SECRET: tulip-4471-anvil for now",
            "API_TOKEN=eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0NTY3ODkwIn0.dBjftJeZ4CVP",
            "Use the token: k8Jd92mQx7Lp0ZtR4",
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
            "tests/test_auth.py::test_token::test_expired_401",
            "const accessToken = oauth2Response.accessToken; let token = self.oauth2Client.get(1)",
            "refresh_token: OAuth2RefreshToken",
            "token: src/lexer/token.rs:142",
            "Authorization: middleware/auth_v2.go checks the role",
            "Authorization: Bearer invalid_token_123 returns 401",
            "Rotate API_TOKEN: t-1rqm218x44, then DB_SECRET: JIRA-12345",
            "Refresh token: 2026-01-15T10:00:00Z expiry",
            "It removes the secret: 9f8e7d6c5b4a39281706f5e4d3c2b1a0deadbeef",
            "design token: color-primary-500",
            "Password: PBKDF2-HMAC-SHA256",
            "existingSecret: postgres-credentials-v2",
            "JWT_SECRET=projects/123456/secrets/jwt/versions/3",
            "JWT_SECRET=arn:aws:secretsmanager:us-east-1:123456789012:secret:jwt-AbCdEf",
            "API_TOKEN=test-token-123",
            "hashed_password: argon2id with 64MB\naccess_token: 15-minute lifetime",
            "accessToken: Uint8Array\nprivateKey: Ed25519PrivateKey\nexistingSecret: redis-auth-v2",
            r#"jsonwebtoken = "9.3.0-rc.1", time_to_first_token=350.25ms, tests_pass=142of150"#,
            "docker://alpine:3.19@sha256:0123abcd and https://host:port/users/@me",
            "http://localhost:8080?email=ann@example.com and ssh://git@host:team/x@2",
        ] {
            assert_eq!(find(text), None, "{text}");
        }
    }
}
