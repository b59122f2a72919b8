//! The keys by which an agent's session is known.

use super::{AgentId, Digest, Draft, Records, Result, SessionKey};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Session {
    pub key: Digest,
    /// The key that the same session has where part of its environment is hidden.
    pub twin: Option<Twin>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Twin {
    pub key: Digest,
    /// If this is given, the key is the same session's only when the ledger knows this other one.
    pub if_known: Option<Digest>,
}

impl From<Digest> for Session {
    fn from(key: Digest) -> Self {
        Self { key, twin: None }
    }
}

impl Session {
    /// Its own key first.
    pub fn keys(self, records: &dyn Records) -> Result<Vec<Digest>> {
        let mut keys = vec![self.key];
        if let Some(Twin { key, if_known }) = self.twin {
            let is_known = |other| Draft::new(records).contains(&SessionKey(other));
            if if_known.map_or(Ok(true), is_known)? {
                keys.push(key);
            }
        }
        Ok(keys)
    }

    /// The agent that it is bound to, by any of its keys.
    pub fn agent(self, records: &dyn Records) -> Result<Option<AgentId>> {
        for key in self.keys(records)? {
            if let Some(agent) = Draft::new(records).get(&SessionKey(key))? {
                return Ok(Some(agent));
            }
        }
        Ok(None)
    }

    /// Those of its keys that are not bound to `agent`.
    pub fn keys_to_bind(self, records: &dyn Records, agent: AgentId) -> Result<Vec<Digest>> {
        let mut unbound = Vec::new();
        for key in self.keys(records)? {
            if Draft::new(records).find(&SessionKey(key))? != Some(agent) {
                unbound.push(key);
            }
        }
        Ok(unbound)
    }
}
