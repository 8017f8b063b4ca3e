-- What each turn of the last week did and cost, with nothing of what was said.
CREATE TABLE turn_log (
	time INTEGER NOT NULL, -- Unix milliseconds
	cost REAL NOT NULL,    -- dollars
	line TEXT NOT NULL     -- a JSON object
) STRICT;

CREATE INDEX turn_log_by_time ON turn_log (time);
