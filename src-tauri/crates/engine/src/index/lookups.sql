-- Every store that is added touches most pages of these, and few snapshots are quickly searched without them. So they
-- are made only after the search that finds many.

-- It has all that a filter asks about, so that counting never visits the table.
CREATE INDEX IF NOT EXISTS snapshots_by_time ON snapshots (time, number, project, store, kind, pinned, shadowed, prompt, folded);
CREATE INDEX IF NOT EXISTS snapshots_by_project ON snapshots (project, time, shadowed) WHERE NOT shadowed;
CREATE INDEX IF NOT EXISTS snapshots_by_tool ON snapshots (tool);
CREATE INDEX IF NOT EXISTS snapshots_by_native_id ON snapshots (native_id);
