-- Format 3, as changes to format 2.

ALTER TABLE snapshots ADD COLUMN tags TEXT NOT NULL DEFAULT '[]';

ALTER TABLE origins ADD COLUMN prompt TEXT;
ALTER TABLE origins ADD COLUMN note INTEGER NOT NULL DEFAULT 0;
-- Whether its paths outside the project may be restored in place. A copy's coverage may now also be
-- {"Repositories":{"folders":[…],"skip":[…],"size_limit":N}}.
ALTER TABLE origins ADD COLUMN trusted INTEGER NOT NULL DEFAULT 0;

-- When the file had last been changed, and when it was looked at because it was about to be written.
ALTER TABLE entries ADD COLUMN modified INTEGER;
ALTER TABLE entries ADD COLUMN touched INTEGER;
