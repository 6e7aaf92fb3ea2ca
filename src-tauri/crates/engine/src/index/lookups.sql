-- Secondary SQL indexes. Every store that is added touches most of their pages, and a few snapshots are quickly
-- searched without them. They are therefore made only after a search has found many snapshots.

-- This one has all that a filter asks about, so that counting never visits the table.
CREATE INDEX IF NOT EXISTS snapshots_by_time ON snapshots (time, number, project, store, kind, pinned, shadowed, prompt, folded);
CREATE INDEX IF NOT EXISTS snapshots_by_project ON snapshots (project, time, shadowed, store) WHERE NOT shadowed;
CREATE INDEX IF NOT EXISTS snapshots_by_tool ON snapshots (tool, store);
CREATE INDEX IF NOT EXISTS snapshots_by_native_id ON snapshots (native_id);
