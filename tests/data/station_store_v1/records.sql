-- A store written by tbm a32a09c from generated frames. The path in `files` is cut to the file's name.
BEGIN TRANSACTION;
CREATE TABLE files (               -- what each name in a watched folder last held
    path BLOB PRIMARY KEY,
    stamp TEXT NOT NULL,
    sha256 TEXT NOT NULL
) WITHOUT ROWID;
INSERT INTO "files" VALUES(X'776174636865645F746F702E706E67','01799413570645288318 1799413570645288318 3246','fde67427feba40afe8a43f1dff07900d39994f7cebb28888f43524a4430abcad');
CREATE TABLE parts (
    id INTEGER PRIMARY KEY,
    part TEXT NOT NULL,
    time REAL NOT NULL,
    deadline REAL NOT NULL,
    verdict TEXT NOT NULL,         -- as it stands if no more views come
    frames TEXT NOT NULL,          -- JSON: the id, view and verdict of each
    missing TEXT NOT NULL          -- JSON: views
);
INSERT INTO "parts" VALUES(1,'good',1799413570.5591598,1799413573.5591598,'OK','[{"id": 1, "view": "top", "verdict": "OK"}, {"id": 2, "view": "side", "verdict": "OK"}, {"id": 3, "view": "bore", "verdict": "OK"}]','[]');
INSERT INTO "parts" VALUES(2,'缸7',1799413570.5949969,1799413573.5949969,'NOK','[{"id": 4, "view": "top", "verdict": "NOK"}, {"id": 5, "view": "side", "verdict": "OK"}, {"id": 6, "view": "bore", "verdict": "NOK"}]','[]');
INSERT INTO "parts" VALUES(3,'late',1799413570.6317353,1799413573.6317353,'ERROR','[{"id": 7, "view": "top", "verdict": "NOK"}]','["side", "bore"]');
INSERT INTO "parts" VALUES(4,'broken',1799413570.6419976,1799413573.6419976,'ERROR','[{"id": 8, "view": "top", "verdict": "ERROR"}]','["side", "bore"]');
INSERT INTO "parts" VALUES(5,'watched',1799413570.8837564,1799413573.8837564,'ERROR','[{"id": 9, "view": "top", "verdict": "NOK"}]','["side", "bore"]');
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
INSERT INTO "records" VALUES(1,1799413570.5591598,'OK','good','top','{"file": "good_top.png", "part": "good", "view": "top", "model": "custom", "recipe": "recipe@0f0ce28d", "threshold": 0.0, "verdict": "OK", "reasons": [], "error": null, "notices": [], "width": 72, "height": 56, "blocks": 1, "blocks_inspected": 1, "milliseconds": 1.5, "defects": [], "sha256": "0008a7987e4d806fa196d4ff612091c0fb0f8584ae045ede7e25367b253921b7", "model_id": "custom"}',NULL,NULL,NULL,NULL);
INSERT INTO "records" VALUES(2,1799413570.5674143,'OK','good','side','{"file": "good_side.png", "part": "good", "view": "side", "model": "custom", "recipe": "recipe@0f0ce28d", "threshold": 0.0, "verdict": "OK", "reasons": [], "error": null, "notices": [], "width": 72, "height": 56, "blocks": 1, "blocks_inspected": 1, "milliseconds": 0.6, "defects": [], "sha256": "d56af6f5e673719be124fe1fc168a570239ce15570e704937da1b4ee09596168", "model_id": "custom"}',NULL,NULL,NULL,NULL);
INSERT INTO "records" VALUES(3,1799413570.5844688,'OK','good','bore','{"file": "good_bore.png", "part": "good", "view": "bore", "model": "custom", "recipe": "recipe@0f0ce28d", "threshold": 0.0, "verdict": "OK", "reasons": [], "error": null, "notices": [], "width": 72, "height": 56, "blocks": 1, "blocks_inspected": 1, "milliseconds": 0.5, "defects": [], "sha256": "58f981be1da7c816f0928f38cbdfc84d30b3e807b828679cb9ebf12263452a7c", "model_id": "custom"}',NULL,NULL,NULL,NULL);
INSERT INTO "records" VALUES(4,1799413570.5949969,'NOK','缸7','top','{"file": "\u7f387_top.png", "part": "\u7f387", "view": "top", "model": "custom", "recipe": "recipe@0f0ce28d", "threshold": 0.0, "verdict": "NOK", "reasons": [{"rule": "size", "text": "up to 0.778 mm long, limit 0.5", "defects": [0, 1]}], "error": null, "notices": [], "width": 72, "height": 56, "blocks": 1, "blocks_inspected": 1, "milliseconds": 4.7, "defects": [{"label": "pore", "score": 0.9, "xyxy": [16.0, 36.0, 25.0, 45.0], "length_mm": 0.777817, "width_mm": 0.777817, "area_mm2": 0.49, "from_box": false, "x_mm": 2.05, "y_mm": 4.05, "angle_deg": null, "radius_mm": null}, {"label": "pore", "score": 0.9, "xyxy": [46.0, 36.0, 55.0, 45.0], "length_mm": 0.777817, "width_mm": 0.777817, "area_mm2": 0.49, "from_box": false, "x_mm": 5.05, "y_mm": 4.05, "angle_deg": null, "radius_mm": null}], "sha256": "3fec1f1143b0dac98dea05c336e283c8248e618bc0a0a004fb0e8e6592d38f95", "model_id": "custom"}','{"verdict": "NOK", "dismissed": [1], "operator": "Zo\u00eb", "time": "2027-01-08T13:06:10.898+00:00"}',X'78018B8E8E3634D333D05130069346A620B609908CD551883641923145C880A40CF42C2CC1C0DCCCD0D4C2D0C4C8504701530CAC122801A2959C9D2CD2AAB4F5CDB5D32A2C9C1D1D6D95741430C5C02A0BF28B529580ACBCD29C9C5800FB5C2568','00000004-3fec1f1143b0.png',3251);
INSERT INTO "records" VALUES(5,1799413570.6079965,'OK','缸7','side','{"file": "\u7f387_side.png", "part": "\u7f387", "view": "side", "model": "custom", "recipe": "recipe@0f0ce28d", "threshold": 0.0, "verdict": "OK", "reasons": [], "error": null, "notices": [], "width": 72, "height": 56, "blocks": 1, "blocks_inspected": 1, "milliseconds": 0.5, "defects": [], "sha256": "3aa1c365f754b028855cc11e8818e8bbed60e7c0218046bbaa6641d52afe559d", "model_id": "custom"}',NULL,NULL,NULL,NULL);
INSERT INTO "records" VALUES(6,1799413570.6161876,'NOK','缸7','bore','{"file": "\u7f387_bore.png", "part": "\u7f387", "view": "bore", "model": "custom", "recipe": "recipe@0f0ce28d", "threshold": 0.0, "verdict": "NOK", "reasons": [{"rule": "size", "text": "0.778 mm long, limit 0.5", "defects": [0]}], "error": null, "notices": [], "width": 72, "height": 56, "blocks": 1, "blocks_inspected": 1, "milliseconds": 1.9, "defects": [{"label": "pore", "score": 0.9, "xyxy": [16.0, 36.0, 25.0, 45.0], "length_mm": 0.777817, "width_mm": 0.777817, "area_mm2": 0.49, "from_box": false, "x_mm": 2.05, "y_mm": 4.05, "angle_deg": null, "radius_mm": null}], "sha256": "2f9278de785d17f7e8206ecc2183db491ecbdf3bd943d30690ca86e37f9c3026", "model_id": "custom"}','{"verdict": "OK", "dismissed": [0], "operator": "", "time": "2027-01-08T13:06:10.903+00:00"}',X'78018B8E8E3634D333D05130069346A620B609908C8DD5518836D0B3B00403733343530B43132343B02888507276B248ABD2D637D74EABB0707674B455028B16E417A5825879A53939B100D71D16DA','00000006-2f9278de785d.png',3256);
INSERT INTO "records" VALUES(7,1799413570.6317353,'NOK','late','top','{"file": "late_top.png", "part": "late", "view": "top", "model": "custom", "recipe": "recipe@0f0ce28d", "threshold": 0.0, "verdict": "NOK", "reasons": [{"rule": "size", "text": "0.778 mm long, limit 0.5", "defects": [0]}], "error": null, "notices": [], "width": 72, "height": 56, "blocks": 1, "blocks_inspected": 1, "milliseconds": 0.9, "defects": [{"label": "pore", "score": 0.9, "xyxy": [16.0, 36.0, 25.0, 45.0], "length_mm": 0.777817, "width_mm": 0.777817, "area_mm2": 0.49, "from_box": false, "x_mm": 2.05, "y_mm": 4.05, "angle_deg": null, "radius_mm": null}], "sha256": "1e29100ebbb456fe6cba29f528f13483267fd989870cd6191fc8d2a3d43aa27a", "model_id": "custom"}',NULL,X'78018B8E8E3634D333D05130069346A620B609908C8DD5518836D0B3B00403733343530B43132343B02888507276B248ABD2D637D74EABB0707674B455028B16E417A5825879A53939B100D71D16DA','00000007-1e29100ebbb4.png',3259);
INSERT INTO "records" VALUES(8,1799413570.6419976,'ERROR','broken','top','{"file": "<upload>", "part": "broken", "view": "top", "model": "custom", "recipe": "recipe@0f0ce28d", "threshold": 0.0, "verdict": "ERROR", "reasons": [], "error": "<upload>: not a readable image: it is cut short, damaged or in another format", "notices": [], "width": 0, "height": 0, "blocks": 0, "blocks_inspected": 0, "milliseconds": 0.0, "defects": [], "sha256": "453361fd925712bb2f4ef496dfa3480f0d7a1e22fc15dc69e72aeb8086c135ce", "model_id": "custom"}',NULL,X'78018B8E8ED55140C14A05F945A94A40D1BCD29C9C5800942A0982','00000008-453361fd9257.bin',8);
INSERT INTO "records" VALUES(9,1799413570.8837564,'NOK','watched','top','{"file": "watched_top.png", "part": "watched", "view": "top", "model": "custom", "recipe": "recipe@0f0ce28d", "threshold": 0.0, "verdict": "NOK", "reasons": [{"rule": "size", "text": "0.778 mm long, limit 0.5", "defects": [0]}], "error": null, "notices": [], "width": 72, "height": 56, "blocks": 1, "blocks_inspected": 1, "milliseconds": 1.2, "defects": [{"label": "pore", "score": 0.9, "xyxy": [16.0, 36.0, 25.0, 45.0], "length_mm": 0.777817, "width_mm": 0.777817, "area_mm2": 0.49, "from_box": false, "x_mm": 2.05, "y_mm": 4.05, "angle_deg": null, "radius_mm": null}], "sha256": "fde67427feba40afe8a43f1dff07900d39994f7cebb28888f43524a4430abcad", "model_id": "custom"}',NULL,X'78018B8E8E3634D333D05130069346A620B609908C8DD5518836D0B3B00403733343530B43132343B02888507276B248ABD2D637D74EABB0707674B455028B16E417A5825879A53939B100D71D16DA','00000009-fde67427feba.png',3246);
CREATE INDEX records_by_time ON records (time, verdict);
CREATE INDEX records_by_verdict ON records (verdict);
CREATE INDEX records_by_part ON records (part) WHERE part IS NOT NULL;
CREATE INDEX records_kept ON records (id, kept_bytes) WHERE kept IS NOT NULL;
CREATE INDEX records_reviewed ON records (id, kept_bytes) WHERE kept IS NOT NULL AND review IS NOT NULL;
CREATE INDEX records_awaiting ON records (id) WHERE kept IS NOT NULL AND review IS NULL AND verdict != 'ERROR';
CREATE INDEX parts_by_part ON parts (part);
COMMIT;
PRAGMA user_version = 1;
