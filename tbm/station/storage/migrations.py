"""The database schema, as the SQL that takes each version to the next. A new store runs all of them."""

import sqlite3

from tbm.station.storage.history_schema import HISTORY_SCHEMA

AWAITING_REVIEW = "review IS NULL AND (verdict = 'REVIEW' OR verdict = 'NOK' AND kept IS NOT NULL)"
"""The review queue. SQLite uses the index `records_awaiting` only for a query that repeats this condition."""
UNLABELLED_REJECT = "it was rejected, but no defect is marked"

_VERSION_1 = """
CREATE TABLE records (
    id INTEGER PRIMARY KEY,
    time REAL NOT NULL,            -- seconds since 1970
    verdict TEXT NOT NULL,
    part TEXT,
    view TEXT,
    record TEXT NOT NULL,          -- JSON; never changed
    review TEXT,                   -- JSON: the operator's decision
    shapes BLOB,                   -- exact boxes and outlines, while the frame is kept
    kept TEXT,                     -- the frame's file in kept/
    kept_bytes INTEGER
);
CREATE INDEX records_by_time ON records (time, verdict);
CREATE INDEX records_by_verdict ON records (verdict);
CREATE INDEX records_by_part ON records (part) WHERE part IS NOT NULL;
CREATE INDEX records_kept ON records (id, kept_bytes) WHERE kept IS NOT NULL;
CREATE INDEX records_reviewed ON records (id, kept_bytes) WHERE kept IS NOT NULL AND review IS NOT NULL;
CREATE INDEX records_awaiting ON records (id) WHERE kept IS NOT NULL AND review IS NULL AND verdict != 'ERROR';
CREATE TABLE parts (
    id INTEGER PRIMARY KEY,
    part TEXT NOT NULL,
    time REAL NOT NULL,
    deadline REAL NOT NULL,
    verdict TEXT NOT NULL,         -- as it stands if no more views come
    frames TEXT NOT NULL,          -- JSON: the id, view and verdict of each
    missing TEXT NOT NULL          -- JSON: views
);
CREATE INDEX parts_by_part ON parts (part);
CREATE TABLE files (               -- what each path in a watched directory last contained
    path BLOB PRIMARY KEY,
    stamp TEXT NOT NULL,
    sha256 TEXT NOT NULL
) WITHOUT ROWID;
"""

_VERSION_2 = """
CREATE TABLE latest_frames (       -- each view's latest image, to detect a frozen camera
    view TEXT PRIMARY KEY,         -- empty for frames without a view
    checksum TEXT NOT NULL,        -- of the pixels
    owner TEXT NOT NULL            -- the part, or without one the file, that first had this image
) WITHOUT ROWID;
DROP INDEX records_awaiting;
CREATE INDEX records_awaiting ON records (id)
    WHERE review IS NULL AND (verdict = 'REVIEW' OR verdict = 'NOK' AND kept IS NOT NULL);
CREATE INDEX records_rejected ON records (id) WHERE kept IS NOT NULL AND review IS NULL AND verdict != 'REVIEW';
CREATE INDEX records_decided ON records (id) WHERE review IS NOT NULL;
CREATE TABLE product_events (      -- every change of product or model
    id INTEGER PRIMARY KEY,
    time REAL NOT NULL,
    event TEXT NOT NULL,
    product INTEGER NOT NULL,
    details TEXT NOT NULL          -- JSON
);
CREATE TABLE baselines (           -- for drift warnings
    key TEXT PRIMARY KEY,          -- JSON: product, model, recipe, threshold and view
    baseline TEXT NOT NULL         -- JSON
) WITHOUT ROWID;
CREATE TABLE disagreements (       -- records to which a shadow model gave another verdict
    id INTEGER PRIMARY KEY,        -- of the record
    details TEXT NOT NULL          -- JSON
);
"""

_VERSION_2_REVIEWS = f"""
CREATE TABLE review_events (       -- the audit trail; never changed
    id INTEGER PRIMARY KEY,
    record_id INTEGER NOT NULL,
    time TEXT NOT NULL,            -- ISO 8601
    operator TEXT NOT NULL,
    review TEXT,                   -- JSON; NULL for a withdrawal
    request_id TEXT
);
CREATE INDEX review_events_by_record ON review_events (record_id);
INSERT INTO review_events
    SELECT NULL, id, json_extract(review, '$.time'), json_extract(review, '$.operator'), review, NULL
    FROM records WHERE review IS NOT NULL;
CREATE TABLE operator_classes (name TEXT PRIMARY KEY) WITHOUT ROWID;
ALTER TABLE records ADD COLUMN export_problem TEXT;
UPDATE records SET export_problem = '{UNLABELLED_REJECT}'
    WHERE review IS NOT NULL AND json_extract(review, '$.verdict') = 'NOK'
    AND json_array_length(review, '$.dismissed') = json_array_length(record, '$.defects');
CREATE INDEX records_exported ON records (json_extract(record, '$.sha256'), export_problem)
    WHERE kept IS NOT NULL AND review IS NOT NULL;
"""

_MIGRATIONS = (_VERSION_1, _VERSION_2 + _VERSION_2_REVIEWS + HISTORY_SCHEMA)
SCHEMA_VERSION = len(_MIGRATIONS)


def migrate_schema(connection: sqlite3.Connection, version: int, target_version: int = SCHEMA_VERSION) -> None:
    """Upgrades a database of `version` (0 if empty) to `target_version` in one transaction."""
    if version < target_version:
        statements = "".join(_MIGRATIONS[version:target_version])
        connection.executescript(f"BEGIN; {statements} PRAGMA user_version = {target_version}; COMMIT;")
