-- A turn is a question and all that followed it, kept in one row so that trimming the history
-- never parts a tool call from its result.
CREATE TABLE turns (
	id       INTEGER PRIMARY KEY,
	asked    INTEGER NOT NULL, -- Unix seconds
	messages TEXT NOT NULL     -- a JSON list
) STRICT;
