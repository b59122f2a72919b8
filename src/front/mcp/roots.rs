//! Which folder a client works in. Some start the server in the user's home.

use std::path::PathBuf;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use rmcp::RoleServer;
use rmcp::service::RequestContext;

use crate::engine::{Context, Options};
use crate::front::failure::Result;
use crate::front::invocation::Invocation;
use crate::ops::agents::session;
use crate::os;

/// How long a client has to name its roots.
const PATIENCE: Duration = Duration::from_secs(2);

/// The client's roots, if it has any to give.
pub async fn ask(context: &RequestContext<RoleServer>) -> Vec<PathBuf> {
    let capabilities = context.client_capabilities();
    if capabilities.is_none_or(|client| client.roots.is_none()) {
        return Vec::new();
    }
    #[expect(
        deprecated,
        reason = "clients of the earlier revisions have no other way"
    )]
    let answer = tokio::time::timeout(PATIENCE, context.peer.list_roots()).await;
    let Ok(Ok(answer)) = answer else {
        return Vec::new();
    };
    #[expect(deprecated, reason = "the same")]
    answer
        .roots
        .iter()
        .filter_map(|root| path_of(&root.uri))
        .collect()
}

/// Cursor gives plain paths as well as URIs.
fn path_of(uri: &str) -> Option<PathBuf> {
    let Some(address) = uri.strip_prefix("file://") else {
        return Some(os::from_uri_path(uri)).filter(|path| path.is_absolute());
    };
    let path = percent_decode_str(address.trim_start_matches("localhost"))
        .decode_utf8()
        .ok()?;
    Some(os::from_uri_path(&path))
}

/// Opens the repository that the client means: that of the server's own folder if it is among the
/// roots or has a ledger, and otherwise a root's.
pub fn open(invocation: &Invocation, roots: &[PathBuf], options: &Options) -> Result<Context> {
    let own = invocation.open(options.clone());
    let opened = roots
        .iter()
        .map(|root| invocation.open_in(root, options.clone()));
    let mut roots = Vec::from_iter(opened.flatten());
    if let Ok(own) = &own {
        let is_in_same_clone = |root: &Context| root.repo.common_dir() == own.repo.common_dir();
        if roots.iter().any(|root| root.place() == own.place()) {
            roots.clear();
        } else if roots.iter().any(is_in_same_clone) || session::has_ledger(own) {
            roots.retain(is_in_same_clone);
        }
    }
    let best = roots
        .into_iter()
        .min_by_key(|root| !session::has_ledger(root));
    best.map_or(own, Ok)
}
