-- Format 3, as released. A damaged vault of that format is rebuilt with these tables, and then migrated.
CREATE TABLE projects (
    id   INTEGER PRIMARY KEY,
    path TEXT NOT NULL UNIQUE
) STRICT;
CREATE TABLE blobs (
    id   INTEGER PRIMARY KEY,
    hash BLOB NOT NULL UNIQUE,
    size INTEGER NOT NULL
) STRICT;
CREATE TABLE chunks (
    blob   INTEGER NOT NULL REFERENCES blobs ON DELETE CASCADE,
    number INTEGER NOT NULL,
    data   BLOB NOT NULL,
    PRIMARY KEY (blob, number)
) STRICT;
CREATE TABLE snapshots (
    number  INTEGER PRIMARY KEY AUTOINCREMENT,
    id      TEXT NOT NULL UNIQUE,
    project INTEGER NOT NULL REFERENCES projects,
    time    INTEGER NOT NULL,
    title   TEXT NOT NULL,
    tool    TEXT NOT NULL,
    pinned INTEGER NOT NULL DEFAULT 0,
    label TEXT,
    tags TEXT NOT NULL DEFAULT '[]',
    agent TEXT,
    session TEXT,
    prompt TEXT,
    before_edit INTEGER NOT NULL DEFAULT 1,
    note INTEGER NOT NULL DEFAULT 0,
    files INTEGER NOT NULL DEFAULT 0,
    coverage TEXT NOT NULL DEFAULT 'Files',
    trusted INTEGER NOT NULL DEFAULT 1,
    origin TEXT,
    store TEXT,
    native_id TEXT,
    copied INTEGER,
    series INTEGER NOT NULL DEFAULT 0,
    whole INTEGER NOT NULL DEFAULT 0,
    fingerprint BLOB
) STRICT;
CREATE TABLE restores (
    number      INTEGER PRIMARY KEY AUTOINCREMENT,
    id          TEXT NOT NULL UNIQUE,
    action      TEXT NOT NULL,
    time        INTEGER NOT NULL,
    subject     TEXT NOT NULL,
    anchor      INTEGER NOT NULL REFERENCES projects,
    project     INTEGER NOT NULL REFERENCES projects,
    origin      INTEGER NOT NULL REFERENCES projects,
    pre_restore INTEGER REFERENCES snapshots,
    follows     INTEGER UNIQUE REFERENCES restores,
    finished    INTEGER NOT NULL DEFAULT 0,
    settled INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE TABLE steps (
    restore     INTEGER NOT NULL REFERENCES restores ON DELETE CASCADE,
    path        TEXT NOT NULL,
    before_kind TEXT NOT NULL,
    before_mode INTEGER,
    before_blob INTEGER REFERENCES blobs,
    after_kind  TEXT NOT NULL,
    after_mode  INTEGER,
    after_blob  INTEGER REFERENCES blobs,
    PRIMARY KEY (restore, path)
) STRICT, WITHOUT ROWID;
CREATE INDEX steps_by_before_blob ON steps (before_blob);
CREATE INDEX steps_by_after_blob ON steps (after_blob);
CREATE INDEX restores_by_pre_restore ON restores (pre_restore);
CREATE INDEX snapshots_by_series ON snapshots (series, number);
CREATE INDEX whole_checkpoints ON snapshots (project, number) WHERE whole;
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
    modified     INTEGER,
    touched      INTEGER,
    stat         INTEGER,
    PRIMARY KEY (series, path, since)
) STRICT, WITHOUT ROWID;
CREATE INDEX entries_by_blob ON entries (blob);
CREATE INDEX entries_by_path ON entries (path);
CREATE INDEX own_rules ON entries (since) WHERE path GLOB '*.backtrailignore';
CREATE INDEX entries_by_since ON entries (since);
CREATE INDEX entries_by_until ON entries (until) WHERE until IS NOT NULL;
CREATE TABLE kept (
    project INTEGER NOT NULL REFERENCES projects,
    origin  TEXT NOT NULL,
    PRIMARY KEY (project, origin)
) STRICT, WITHOUT ROWID;
CREATE TABLE turns (
    before  INTEGER NOT NULL REFERENCES snapshots ON DELETE CASCADE,
    prompt  TEXT NOT NULL,
    text    TEXT,
    after   INTEGER,
    changed TEXT NOT NULL,
    partial INTEGER NOT NULL,
    PRIMARY KEY (before, prompt)
) STRICT, WITHOUT ROWID;
CREATE TABLE forgotten (mark INTEGER PRIMARY KEY) STRICT;
CREATE TABLE erasures (count INTEGER NOT NULL) STRICT;
CREATE TABLE ignored (path TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
CREATE TABLE relinks (number INTEGER PRIMARY KEY, moved TEXT NOT NULL) STRICT;
CREATE TABLE captures (
    snapshot INTEGER NOT NULL REFERENCES snapshots ON DELETE CASCADE,
    path     TEXT NOT NULL,
    tables   TEXT NOT NULL,
    PRIMARY KEY (snapshot, path)
) STRICT, WITHOUT ROWID;
CREATE TABLE untouched (
    snapshot INTEGER NOT NULL REFERENCES snapshots ON DELETE CASCADE,
    path     TEXT NOT NULL,
    PRIMARY KEY (snapshot, path)
) STRICT, WITHOUT ROWID;
