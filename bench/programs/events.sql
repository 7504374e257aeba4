-- Loads :rows generated events into memory, indexes, groups, updates and deletes them.
CREATE TABLE events(id INTEGER PRIMARY KEY, account TEXT, amount INTEGER, note TEXT);
INSERT INTO events
  SELECT value, 'account-' || (value * 7919 % 10007), value * 31 % 1000,
         printf('%.*c', value % 150 + 1, 'n')
  FROM generate_series(1, :rows);
CREATE INDEX by_account ON events(account, amount);
SELECT account, sum(amount) AS total, length(json_group_array(json_object('id', id, 'note', note)))
  FROM events GROUP BY account ORDER BY total DESC, account LIMIT 3;
UPDATE events SET note = upper(note) || account WHERE id % 3 = 0;
DELETE FROM events WHERE amount < 300;
SELECT count(DISTINCT note) FROM events;
