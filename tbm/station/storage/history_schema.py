"""The part of schema version 2 that indexes records and passes for search and trends.

Triggers update these tables in the transaction of the record, pass or review, so they cannot disagree with their
sources. The migration fills them through the same triggers. `json_extract` is used instead of `->>`, which older
programs that read the database cannot parse.
"""

MAP_GRID_SIZE = 32
"""The number of cells per frame side in the defect map. It is part of the stored `cell` tags."""

_TABLES = """
CREATE TABLE history (             -- one entry per pass, and per frame without a part id
    id INTEGER PRIMARY KEY,
    time REAL NOT NULL,
    name TEXT NOT NULL,            -- the part id, or the file name
    verdict TEXT NOT NULL,         -- PENDING while views are awaited
    pass_id INTEGER                -- parts.id
);
CREATE UNIQUE INDEX history_by_pass ON history (pass_id) WHERE pass_id IS NOT NULL;
CREATE INDEX history_by_verdict ON history (verdict, time);
CREATE TABLE history_frames (
    entry_id INTEGER, record_id INTEGER, PRIMARY KEY (entry_id, record_id)
) WITHOUT ROWID;
CREATE INDEX history_frames_by_record ON history_frames (record_id);
CREATE TABLE history_tags (
    kind TEXT,                     -- rule, class, cause (a class behind a verdict), cell ("X Y VIEW") or review
    name TEXT,
    entry_id INTEGER,
    time REAL NOT NULL,            -- of the entry
    PRIMARY KEY (kind, name, entry_id)
) WITHOUT ROWID;
CREATE INDEX history_tags_by_time ON history_tags (kind, name, time);
CREATE TABLE tag_names (kind TEXT, name TEXT, PRIMARY KEY (kind, name)) WITHOUT ROWID;
CREATE TRIGGER index_tag_name AFTER INSERT ON history_tags BEGIN
    INSERT OR IGNORE INTO tag_names VALUES (new.kind, new.name);
END;
"""


def _build_cell_sql(axis: int, size_key: str) -> str:
    """Returns the grid index of a defect's centre. The modulo wraps a defect across the seam of a 360-degree view."""
    centre = f"(json_extract(defect.value, '$.xyxy[{axis}]') + json_extract(defect.value, '$.xyxy[{axis + 2}]')) / 2.0"
    return f"CAST({centre} * {MAP_GRID_SIZE} / json_extract(record, '$.{size_key}') AS INTEGER) % {MAP_GRID_SIZE}"


def _build_review_tags_sql(entry_ids: str) -> str:
    """Tags the entries `entry_ids` as `decided`, `overruled`, and "MACHINE OPERATOR" with the two verdicts."""
    decision = "records.verdict || ' ' || json_extract(review, '$.verdict')"
    overruled = f"CASE WHEN {decision} IN ('NOK OK', 'OK NOK') THEN 'overruled' ELSE 'decided' END"
    return f"""
    INSERT OR IGNORE INTO history_tags SELECT 'review', tag.value, history.id, history.time
        FROM history CROSS JOIN history_frames ON entry_id = history.id CROSS JOIN records ON records.id = record_id,
            json_each(json_array('decided', {decision}, {overruled})) AS tag
        WHERE history.id IN ({entry_ids}) AND review IS NOT NULL;"""


_ENTRY = "new.entry_id, (SELECT time FROM history WHERE id = new.entry_id)"
_REVIEWED_ENTRIES = "SELECT entry_id FROM history_frames WHERE record_id = new.id"
_TAG_TRIGGERS = f"""
CREATE TRIGGER index_frame AFTER INSERT ON history_frames WHEN (
    SELECT verdict != 'OK' OR review IS NOT NULL OR json_array_length(record, '$.defects')
    FROM records WHERE id = new.record_id
) BEGIN
    INSERT OR IGNORE INTO history_tags SELECT 'rule', json_extract(reason.value, '$.rule'), {_ENTRY}
        FROM records, json_each(record, '$.reasons') AS reason
        WHERE records.id = new.record_id AND json_extract(reason.value, '$.rule') IS NOT NULL;
    INSERT OR IGNORE INTO history_tags
        SELECT 'cause', json_extract(record, '$.defects[' || defect.value || '].label'), {_ENTRY}
        FROM records, json_each(record, '$.reasons') AS reason, json_each(reason.value, '$.defects') AS defect
        WHERE records.id = new.record_id;
    INSERT OR IGNORE INTO history_tags SELECT 'class', json_extract(defect.value, '$.label'), {_ENTRY}
        FROM records, json_each(record, '$.defects') AS defect WHERE records.id = new.record_id;
    INSERT OR IGNORE INTO history_tags
        SELECT 'cell', printf('%d %d %s', {_build_cell_sql(0, "width")}, {_build_cell_sql(1, "height")}, view), {_ENTRY}
        FROM records, json_each(record, '$.defects') AS defect WHERE records.id = new.record_id;
    {_build_review_tags_sql("SELECT new.entry_id FROM records WHERE id = new.record_id AND review IS NOT NULL")}
END;
CREATE TRIGGER index_review AFTER UPDATE OF review ON records BEGIN
    DELETE FROM history_tags WHERE kind = 'review' AND name IN (SELECT name FROM tag_names WHERE kind = 'review')
        AND entry_id IN ({_REVIEWED_ENTRIES});
    {_build_review_tags_sql(_REVIEWED_ENTRIES)}
END;
"""

# An insert into the view `history_input` runs its triggers, like a call of a stored procedure. The part tracker sets
# `deadline` to `time` when a pass times out.
_ENTRY_TRIGGERS = """
CREATE VIEW history_input (pass_id, record_id) AS SELECT NULL, NULL WHERE 0;
CREATE TRIGGER index_pass INSTEAD OF INSERT ON history_input WHEN new.pass_id IS NOT NULL BEGIN
    INSERT INTO history SELECT NULL, time, part, CASE
            WHEN missing = '[]' OR deadline = time THEN verdict
            WHEN 'ERROR' IN (SELECT json_extract(value, '$.verdict') FROM json_each(frames)) THEN 'ERROR'
            ELSE 'PENDING' END, id
        FROM parts WHERE id = new.pass_id
        ON CONFLICT (pass_id) WHERE pass_id IS NOT NULL DO UPDATE SET verdict = excluded.verdict;
    INSERT OR IGNORE INTO history_frames SELECT history.id, json_extract(frame.value, '$.id')
        FROM parts, history, json_each(frames) AS frame
        WHERE parts.id = new.pass_id AND pass_id = new.pass_id AND json_extract(frame.value, '$.id') IS NOT NULL;
END;
CREATE TRIGGER index_single_frame INSTEAD OF INSERT ON history_input WHEN new.record_id IS NOT NULL BEGIN
    INSERT INTO history SELECT NULL, time, json_extract(record, '$.file'), verdict, NULL
        FROM records WHERE id = new.record_id;
    INSERT INTO history_frames VALUES ((SELECT max(id) FROM history), new.record_id);
END;
CREATE TRIGGER submit_new_pass AFTER INSERT ON parts BEGIN INSERT INTO history_input VALUES (new.id, NULL); END;
CREATE TRIGGER submit_pass AFTER UPDATE ON parts BEGIN INSERT INTO history_input VALUES (new.id, NULL); END;
CREATE TRIGGER submit_single_frame AFTER INSERT ON records WHEN coalesce(new.part, '') = '' BEGIN
    INSERT INTO history_input VALUES (NULL, new.id);
END;
INSERT INTO history_input SELECT pass_id, record_id FROM (
    SELECT id AS pass_id, NULL AS record_id, time FROM parts
    UNION ALL SELECT NULL, id, time FROM records WHERE coalesce(part, '') = ''
) ORDER BY time;
"""

HISTORY_SCHEMA = _TABLES + _TAG_TRIGGERS + _ENTRY_TRIGGERS
