-- The last good copy of each calendar: its events, as they were read. Its address is in calendars.toml.
CREATE TABLE calendar_events (
	calendar TEXT NOT NULL,
	first    INTEGER NOT NULL, -- Unix seconds before which none of these events begins
	last     INTEGER NOT NULL, -- and after which none ends
	events   TEXT NOT NULL     -- a JSON list
) STRICT;

CREATE INDEX calendar_events_by_time ON calendar_events (calendar, last, first);
