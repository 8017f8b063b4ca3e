-- What products have asked for. A number is never used again, since a card may still name it.
CREATE TABLE jobs (
	number  INTEGER PRIMARY KEY AUTOINCREMENT,
	product TEXT NOT NULL,
	id      TEXT NOT NULL,    -- the product's own
	taken   INTEGER NOT NULL, -- Unix seconds
	stage   TEXT NOT NULL,
	record  TEXT NOT NULL,    -- a JSON object
	UNIQUE (product, id)
) STRICT;

CREATE INDEX jobs_by_stage ON jobs (product, stage);

-- The pages that the owner has kept for others. A row is added or removed, and never changed.
CREATE TABLE library (
	number INTEGER PRIMARY KEY AUTOINCREMENT,
	page   TEXT NOT NULL -- a JSON object
) STRICT;
