use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use crate::support::{LEDGER, Repo, Value, each, has, json};

/// Serves each connection to a loopback port, and returns the port.
fn listen(serve: impl Fn(TcpStream) + Send + 'static) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || listener.incoming().flatten().for_each(serve));
    port
}

fn exchange(a: &Repo, b: &Repo, url: &str) {
    for repo in [a, b] {
        repo.git(&format!("remote set-url origin {url}"));
    }
    b.ok("add Two");
    a.ok("add One --alias one --claim --as ann");
    b.exits(3, "claim one --as bo");
    b.ok("sync");
    assert_eq!(each(&a.ok("list --sync")["tasks"], "title"), ["One", "Two"]);
}

#[test]
#[cfg(unix)]
fn over_git_daemon() {
    let [a, b, server] = Repo::team();
    let port = listen(move |stream| {
        let [input, output] = [stream.try_clone().unwrap(), stream].map(std::os::fd::OwnedFd::from);
        let args = format!(
            "daemon --inetd --export-all --enable=receive-pack --base-path={}",
            server.real_home().display()
        );
        server
            .command("git", &args)
            .stdin(input)
            .stdout(output)
            .status()
            .unwrap();
    });
    exchange(&a, &b, &format!("git://127.0.0.1:{port}/server"));
}

#[test]
fn over_smart_http() {
    let [a, b, server] = Repo::team();
    let port = listen(move |mut stream| {
        let mut reader = BufReader::new(stream.try_clone().unwrap());
        let head: Vec<_> = reader
            .by_ref()
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty())
            .collect();
        let header = |name: &str| {
            head.iter()
                .find_map(|line| line.strip_prefix(&format!("{name}: ")))
                .unwrap_or_default()
        };
        let words: Vec<_> = head[0].split(' ').collect();
        let (path, query) = words[1].split_once('?').unwrap_or((words[1], ""));
        let mut backend = server.command("git", "http-backend");
        backend.envs([
            ("REQUEST_METHOD", words[0]),
            ("PATH_INFO", path),
            ("QUERY_STRING", query),
            ("REMOTE_USER", "t"),
            ("GIT_HTTP_EXPORT_ALL", "1"),
        ]);
        backend.envs([
            ("CONTENT_TYPE", header("Content-Type")),
            ("HTTP_CONTENT_ENCODING", header("Content-Encoding")),
        ]);
        let mut child = backend
            .env("GIT_PROJECT_ROOT", server.real_home())
            .spawn()
            .unwrap();
        std::io::copy(
            &mut reader.take(header("Content-Length").parse().unwrap_or(0)),
            &mut child.stdin.take().unwrap(),
        )
        .unwrap();
        stream
            .write_all(
                &[
                    b"HTTP/1.0 200 OK\r\n".to_vec(),
                    child.wait_with_output().unwrap().stdout,
                ]
                .concat(),
            )
            .unwrap();
    });
    exchange(&a, &b, &format!("http://127.0.0.1:{port}/server"));
}

#[test]
fn shallow_and_partial_clones_get_the_whole_ledger() {
    let [a, _, server] = Repo::team();
    server.git("config uploadpack.allowFilter true");
    a.commit("new", "x", "More");
    a.git("push");
    for (name, flags) in [("shallow", "--depth=1"), ("partial", "--filter=blob:none")] {
        let clone = server.cloned(name, flags);
        clone.ok("init");
        clone.ok(&format!("add {name}"));
        for n in 0..2 {
            a.ok(&format!("add {name}{n} --sync"));
        }
        clone.git(&format!("fetch {flags}"));
        has(
            &clone.titles().join(" "),
            &format!("{name} {name}0 {name}1"),
        );
        clone.ok("sync");
        assert_eq!(clone.tip(), server.tip());
    }
    assert_eq!(a.at("shallow").git("rev-list --count HEAD"), "1");
}

#[test]
fn syncing_touches_nothing_of_the_users() {
    let [a, _, server] = Repo::team();
    a.sh(
        "git fetch; git config push.followTags true; git config fetch.pruneTags true; \
         git tag -am private private; touch new",
    );
    a.write(".git/hooks/pre-push", "#!/bin/sh\nexit 1\n");
    let fetched = a.read(".git/FETCH_HEAD");
    a.ok("add One --alias one");
    assert_eq!(a.ok("snapshot one")["confirmed"], true);
    assert_eq!(
        (a.read(".git/FETCH_HEAD"), server.git("tag"), a.git("tag")),
        (fetched, String::new(), "private".into())
    );
}

#[test]
fn rewritten_urls_and_a_renamed_remote() {
    let [a, _, server] = Repo::team();
    server.cloned("mirror", "--bare");
    a.sh(
        "git config url.$HOME/.insteadOf short:; git remote set-url origin short:mirror; \
         git remote set-url --push origin short:server",
    );
    a.ok("add One --sync");
    a.git("remote rename origin upstream");
    a.ok("add Two --claim");
    assert_eq!(server.tip(), a.tip());
    has(&a.ok("doctor --fix")["problems"], "renamed");
    a.ok("doctor");
}

#[test]
fn a_rewound_or_deleted_remote_is_put_back() {
    let [a, _, server] = Repo::team();
    for title in ["One", "Two"] {
        a.ok(&format!("add {title} --sync"));
    }
    for (damage, word) in [
        (format!("{LEDGER} {LEDGER}~"), "rewound"),
        (format!("-d {LEDGER}"), "deleted"),
    ] {
        server.git(&format!("update-ref {damage}"));
        has(&a.ok("sync")["warnings"], word);
        assert_eq!(server.tip(), a.tip());
    }
}

#[test]
#[cfg_attr(windows, ignore = "it needs signals")]
fn a_lost_reply_confirms_and_a_hang_times_out() {
    let [a, _, server] = Repo::team();
    server.write(
        "hooks/reference-transaction",
        "#!/bin/sh\ntest $1 != committed || kill -9 $PPID\n",
    );
    assert_eq!(a.ok("add One --claim")["confirmed"], true);
    a.sh("git config remote.origin.uploadpack 'sleep 60 #'; git config handoff.timeout 1");
    has(&a.exits(5, "add Two --claim")["warnings"], "no progress");
}

#[test]
#[cfg_attr(windows, ignore = "it needs signals")]
fn a_complaint_that_is_read_after_git_has_gone_is_not_lost() {
    let [a, _, _] = Repo::team();
    a.git(
        "config remote.origin.uploadpack \
         '(while kill -0 $PPID 2>&-; do sleep 0.01; done; echo Closed >&2) >&- & exit 1 #'",
    );
    a.refuses(1, "sync", "Closed");
}

#[test]
fn a_bundle_and_a_second_remote_replay_onto_ours() {
    let [a, b, server] = Repo::team();
    a.ok("add One --alias one --sync");
    b.ok("sync");
    b.ok("claim one --no-sync --as bo");
    b.git(&format!("bundle create ../b.bundle {LEDGER}"));
    a.ok("claim one --no-sync --as ann");
    a.ok("sync ../b.bundle");
    let backup = server.cloned("backup", "--bare");
    a.git("remote add backup ../backup");
    a.ok("sync backup");
    assert_eq!(
        (
            backup.task("one")["owner"].take(),
            server.task("one")["owner"].take()
        ),
        (json!("ann"), Value::Null)
    );
}

#[test]
fn a_host_that_takes_only_branches() {
    let [a, b, server] = Repo::team();
    a.ok("add One --sync");
    b.ok("add Two");
    a.ok("init --branch");
    has(
        &server.git(&format!("log -1 --format=%s {LEDGER}")),
        "moved",
    );
    server.write(
        "hooks/pre-receive",
        "#!/bin/sh\n! grep -qv ' refs/heads/'\n",
    );
    assert_eq!(b.ok("sync")["warnings"], json!([]));
    assert_eq!(server.git("rev-parse handoff-ledger"), b.tip());
    server.sh(&format!(
        "git update-ref -d {LEDGER}; git branch -D handoff-ledger"
    ));
    has(&b.exits(1, "sync")["error"]["hint"], "init --branch");
}

#[test]
fn a_fetch_is_tried_again_if_the_remote_deleted_a_ref_while_listing_it() {
    let [a, b, _] = Repo::team();
    a.ok("add One --sync");
    let (script, mark) = (b.path.join("../once.sh"), b.path.join("../failed"));
    b.write(
        "../once.sh",
        &format!(
            "if mkdir {mark:?}; then echo 'git upload-pack: not our ref {:040}' >&2; exit 1; fi\n\
             exec git upload-pack \"$@\"\n",
            0
        ),
    );
    b.git(&format!("config remote.origin.uploadpack 'sh {script:?}'"));
    b.ok("sync");
    assert!(mark.exists());
    assert_eq!(b.titles(), ["One"]);
}
