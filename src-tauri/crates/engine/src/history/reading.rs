//! The parts that every query reads from.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::Mutex;

use crate::config::Context;
use crate::disk::HashCache;
use crate::index::Index;
use crate::model::{AbsPath, Events};

/// What a query reads from. Whatever takes only this never refreshes the index, and never writes the settings.
pub(crate) struct History {
    pub context: Arc<Context>,
    pub index: Arc<Index>,
    /// For progress reports.
    pub events: Arc<Events>,
    pub hashes: HashCache,
    /// For the list of recent changes: when each file was first seen to be gone, or `None` if it was there at the last
    /// look. The disk keeps no time for a deletion.
    pub(super) gone_since: Mutex<HashMap<AbsPath, Option<Timestamp>>>,
}

impl History {
    pub fn new(context: Arc<Context>, index: Arc<Index>, events: Arc<Events>) -> Self {
        Self {
            context,
            index,
            events,
            hashes: HashCache::default(),
            gone_since: Mutex::default(),
        }
    }
}
