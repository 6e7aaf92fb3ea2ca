-- Format 3, as changes to format 2.

-- What `origins` said of a copy is now said of every snapshot, in its own row.
ALTER TABLE snapshots RENAME label TO title;
ALTER TABLE snapshots ADD COLUMN label TEXT;
ALTER TABLE snapshots ADD COLUMN tags TEXT NOT NULL DEFAULT '[]';
ALTER TABLE snapshots ADD COLUMN agent TEXT;
ALTER TABLE snapshots ADD COLUMN session TEXT;
ALTER TABLE snapshots ADD COLUMN prompt TEXT;
ALTER TABLE snapshots ADD COLUMN before_edit INTEGER NOT NULL DEFAULT 1;
ALTER TABLE snapshots ADD COLUMN note INTEGER NOT NULL DEFAULT 0;
ALTER TABLE snapshots ADD COLUMN files INTEGER NOT NULL DEFAULT 0;
-- 'Files', or JSON: {"Tree":{"skip"}}, {"Repositories":{"folders","skip","size_limit"}}, {"Checkpoint":{"folders","left_out"}}.
ALTER TABLE snapshots ADD COLUMN coverage TEXT NOT NULL DEFAULT 'Files';
-- Whether its paths outside the project may be restored in place.
ALTER TABLE snapshots ADD COLUMN trusted INTEGER NOT NULL DEFAULT 1;
-- These four are null unless it is a copy.
ALTER TABLE snapshots ADD COLUMN origin TEXT;
ALTER TABLE snapshots ADD COLUMN store TEXT;
ALTER TABLE snapshots ADD COLUMN native_id TEXT;
ALTER TABLE snapshots ADD COLUMN copied INTEGER;
-- Snapshots that are kept as changes from one another share their first one's number.
ALTER TABLE snapshots ADD COLUMN series INTEGER NOT NULL DEFAULT 0;
-- A checkpoint of its whole project.
ALTER TABLE snapshots ADD COLUMN whole INTEGER NOT NULL DEFAULT 0;
-- Stands for the names, sizes, times and inodes of all its files. While they stay so, the project is unchanged.
ALTER TABLE snapshots ADD COLUMN fingerprint BLOB;

UPDATE snapshots SET label = title, agent = 'backtrail', series = number,
                     files = (SELECT count(*) FROM entries WHERE snapshot = number);
UPDATE snapshots SET origin = o.id, store = o.store, native_id = o.native_id, label = o.label, agent = o.agent,
                     session = o.session, before_edit = o.before_edit, coverage = o.coverage, copied = o.copied, trusted = 0
FROM origins o WHERE o.snapshot = number;
DROP TABLE origins;
CREATE INDEX snapshots_by_series ON snapshots (series, number);
CREATE INDEX whole_checkpoints ON snapshots (project, number) WHERE whole;

-- One row serves every snapshot of its series from `since` up to, but not including, `until`, which is null while the
-- newest has it. So an unchanged checkpoint costs no row here.
ALTER TABLE entries RENAME TO old_entries;
CREATE TABLE entries (
    series       INTEGER NOT NULL,
    path         TEXT NOT NULL,
    since        INTEGER NOT NULL,
    until        INTEGER,
    kind         TEXT NOT NULL,
    mode         INTEGER,
    blob         INTEGER REFERENCES blobs,
    reason       TEXT,
    claimed_size INTEGER,
    modified     INTEGER, -- when the file had last been changed
    touched      INTEGER, -- when it was looked at because it was about to be written
    stat         INTEGER, -- stands for its size, times and inode; while they stay so, it need not be read again
    PRIMARY KEY (series, path, since)
) STRICT, WITHOUT ROWID;
INSERT INTO entries (series, path, since, kind, mode, blob, reason, claimed_size)
SELECT snapshot, path, snapshot, kind, mode, blob, reason, claimed_size FROM old_entries;
DROP TABLE old_entries;
CREATE INDEX entries_by_blob ON entries (blob);
CREATE INDEX entries_by_path ON entries (path);
CREATE INDEX own_rules ON entries (since) WHERE path GLOB '*.backtrailignore';
CREATE INDEX entries_by_since ON entries (since);
CREATE INDEX entries_by_until ON entries (until) WHERE until IS NOT NULL;

-- Other stores' snapshots that have been copied once, and are not copied again after they are pruned.
CREATE TABLE kept (
    project INTEGER NOT NULL REFERENCES projects,
    origin  TEXT NOT NULL,
    PRIMARY KEY (project, origin)
) STRICT, WITHOUT ROWID;

-- What the store of a copy knew of the prompt that started from it.
CREATE TABLE turns (
    before  INTEGER NOT NULL REFERENCES snapshots ON DELETE CASCADE,
    prompt  TEXT NOT NULL,
    text    TEXT,
    after   INTEGER, -- may have been pruned
    changed TEXT NOT NULL, -- JSON, of paths as in `entries`
    partial INTEGER NOT NULL,
    PRIMARY KEY (before, prompt)
) STRICT, WITHOUT ROWID;

-- 64 bits of a hash of each path and content that was forgotten, so that it is not saved again unasked.
CREATE TABLE forgotten (mark INTEGER PRIMARY KEY) STRICT;
CREATE TABLE erasures (count INTEGER NOT NULL) STRICT;
INSERT INTO erasures VALUES (0);

-- The files that were ignored when they were saved, and so may hold secrets, even once the rule is gone.
CREATE TABLE ignored (path TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- For each relink, the numbers of the rows that it moved, as JSON: {"snapshots","restores"}.
CREATE TABLE relinks (number INTEGER PRIMARY KEY, moved TEXT NOT NULL) STRICT;

-- The databases of a snapshot that were captured as such, and the tables that a restore takes by default.
-- A step that changes a database through SQLite has the kind 'edited'; `tables/edit.rs` describes its blob.
CREATE TABLE captures (
    snapshot INTEGER NOT NULL REFERENCES snapshots ON DELETE CASCADE,
    path     TEXT NOT NULL,
    tables   TEXT NOT NULL, -- JSON; none means all
    PRIMARY KEY (snapshot, path)
) STRICT, WITHOUT ROWID;

-- The files that a hook found as this checkpoint has them, just before an edit. That added no snapshot, but it shows
-- that the edit was no part of the command which the checkpoint was taken for.
CREATE TABLE untouched (
    snapshot INTEGER NOT NULL REFERENCES snapshots ON DELETE CASCADE,
    path     TEXT NOT NULL,
    PRIMARY KEY (snapshot, path)
) STRICT, WITHOUT ROWID;
