-- Fills, indexes and queries a database in memory.
CREATE TABLE items(id INTEGER PRIMARY KEY, kind TEXT, note TEXT);
WITH RECURSIVE n(i) AS (VALUES(1) UNION ALL SELECT i + 1 FROM n WHERE i < 200000)
INSERT INTO items SELECT i, 'kind' || (i * 7919 % 1009), printf('%.*c', i % 200, 'x') || hex(i) FROM n;
CREATE INDEX by_kind ON items(kind, note);
SELECT sum(length(notes)) FROM (SELECT group_concat(upper(note)) AS notes FROM items GROUP BY kind);
SELECT count(DISTINCT replace(note, 'xx', 'y')) FROM items;
SELECT sum(length(json_object('id', id, 'note', note))) FROM items;
