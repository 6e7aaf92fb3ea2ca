//! The facts in the rows of one chat.

use std::collections::HashMap;

use serde_json::Value;

use crate::model::{AbsPath, Dropped, FileFact, Method, RelPath};
use crate::sources::kit::transcripts::{Facts, Found, ToolCall, copy_at, millis};

pub(super) struct Chat<'a> {
    file: &'a AbsPath,
    copies: AbsPath,
    /// By id, when each call was made, and the call.
    waiting: HashMap<String, (i64, Found<'static>)>,
}

impl<'a> Chat<'a> {
    pub fn new(file: &'a AbsPath, copies: AbsPath) -> Self {
        Self {
            file,
            copies,
            waiting: HashMap::new(),
        }
    }

    pub fn take(&mut self, facts: &mut Facts<'_>, bytes: &[u8], offset: u64) {
        let types = ["user assistant tool_result system", ""];
        let Some(row) = facts.row_of_type(types, self.file, bytes, offset) else {
            return;
        };
        let Some(time) = row.str("/timestamp").and_then(millis) else {
            return;
        };
        facts.work_in(row.str("/cwd"));
        let parts = row.items("/message/parts");
        match row.str("/type") {
            Some("user") => facts.gemini_prompt(row.str("/uuid").unwrap_or_default(), time, &parts),
            Some("assistant") => {
                for call in parts.iter().map(|part| part.at("/functionCall")) {
                    if let Some(id) = call.str("/id").map(String::from) {
                        facts.await_result(&id, offset);
                        self.waiting.insert(id, (time, call.into_owned()));
                    }
                }
            }
            Some("tool_result") => self.answered(facts, time, &row),
            _ => row
                .items("/systemPayload/snapshots")
                .iter()
                .for_each(|snapshot| self.add_copies(facts, snapshot)),
        }
    }

    fn answered(&mut self, facts: &mut Facts<'_>, time: i64, row: &Found<'_>) {
        let result = row.at("/toolCallResult");
        let Some((id, (started, call))) = result
            .str("/callId")
            .and_then(|id| self.waiting.remove_entry(id))
        else {
            return;
        };
        facts.got_result(&id);
        facts.gemini_call(&ToolCall {
            id: &id,
            name: call.str("/name").unwrap_or_default(),
            status: result.str("/status").unwrap_or_default(),
            times: [started, time],
            arguments: call.at("/args"),
            response: row.at("/message/parts/0/functionResponse/response"),
            display: result.at("/resultDisplay"),
            overwritten: Dropped::Endings,
        });
    }

    /// Later rows repeat the copies, and a fact that is repeated counts once.
    fn add_copies(&self, facts: &mut Facts<'_>, snapshot: &Found<'_>) {
        for (path, backup) in snapshot.value["trackedFileBackups"]
            .as_object()
            .into_iter()
            .flatten()
        {
            let fact = match backup.get("backupFileName") {
                Some(Value::Null) => Some(FileFact::WasMissing),
                Some(Value::String(name)) => {
                    let copy = RelPath::parse(name)
                        .ok()
                        .and_then(|name| copy_at(self.copies.join(&name), Method::Copy));
                    copy.map(|(text, _)| FileFact::Had(text))
                }
                _ => None,
            };
            if let Some((time, fact)) = backup["backupTime"].as_str().and_then(millis).zip(fact) {
                facts.look(path, time, vec![(path, fact)]);
            }
        }
    }
}
