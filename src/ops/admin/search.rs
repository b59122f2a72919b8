//! Finding tasks, handoffs and messages by their words.

use crate::engine::{Answer, Context};
use crate::error::Result;
use crate::model::search::{Profile, Query};
use crate::model::{Draft, Handoff, Message, Record, RecordId, Task};

pub struct Search {
    pub words: String,
    pub limit: usize,
}

pub struct Results {
    /// Best first, each with an excerpt.
    pub hits: Vec<(Hit, String)>,
    /// How many there are without the limit.
    pub total: usize,
    /// None holds all of the words.
    pub is_partial: bool,
}

pub enum Hit {
    Task(Box<Task>),
    Handoff(Box<Handoff>),
    Message(Box<Message>),
}

pub fn search(cx: &Context, request: &Search) -> Result<Answer<Results>> {
    let query = Query::new(&request.words)?;
    let view = cx.read()?;
    let ledger = &view.ledger;
    let mut records: Vec<(RecordId, Profile)> = Vec::new();
    records.extend(
        ledger
            .profiles()?
            .into_iter()
            .map(|(id, words)| (RecordId::Task(id), words)),
    );
    records.extend(
        ledger
            .profiles()?
            .into_iter()
            .map(|(id, words)| (RecordId::Handoff(id), words)),
    );
    records.extend(
        ledger
            .profiles()?
            .into_iter()
            .map(|(id, words)| (RecordId::Message(id), words)),
    );
    let ranking = query.rank(&Vec::from_iter(records.iter().map(|(_, words)| words)));

    let mut hits = Vec::new();
    for at in ranking.found.iter().take(request.limit) {
        let (excerpt, hit) = match Draft::new(ledger).record(&records[*at].0)? {
            Some(Record::Task(task)) => (
                query.excerpt(&*task),
                Hit::Task(Box::new(task.at(cx.now()))),
            ),
            Some(Record::Handoff(handoff)) => (query.excerpt(&*handoff), Hit::Handoff(handoff)),
            Some(Record::Message(message)) => (query.excerpt(&*message), Hit::Message(message)),
            _ => continue,
        };
        hits.push((hit, excerpt));
    }
    Ok(view.answer(Results {
        hits,
        total: ranking.found.len(),
        is_partial: ranking.is_partial,
    }))
}
