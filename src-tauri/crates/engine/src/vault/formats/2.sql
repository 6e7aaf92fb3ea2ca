-- Format 2, as changes to format 1.

ALTER TABLE snapshots ADD COLUMN pinned INTEGER NOT NULL DEFAULT 0;

-- For a snapshot that was copied from another store, what that store said of it.
CREATE TABLE origins (
    snapshot    INTEGER PRIMARY KEY REFERENCES snapshots ON DELETE CASCADE,
    id          TEXT NOT NULL,    -- not unique: two copies of a project have equal ids
    store       TEXT NOT NULL,    -- the kind
    native_id   TEXT NOT NULL,
    label       TEXT,
    agent       TEXT,
    session     TEXT,
    before_edit INTEGER NOT NULL,
    coverage    TEXT NOT NULL,    -- 'Files', or {"Tree":{"skip":[gitignore patterns]}}
    copied      INTEGER NOT NULL
) STRICT;

-- A copy's entry may be of the kind 'unavailable', may lack a mode, and has an absolute path if it lies outside its
-- project.
ALTER TABLE entries ADD COLUMN reason TEXT;
ALTER TABLE entries ADD COLUMN claimed_size INTEGER;

-- Set when the restore that followed this one is pruned.
ALTER TABLE restores ADD COLUMN settled INTEGER NOT NULL DEFAULT 0;

CREATE INDEX restores_by_pre_restore ON restores (pre_restore);
