-- The dashboard's metrics also have a point for each column of its charts. These are made from what was measured before.
INSERT INTO points
SELECT width.value, time / width.value * width.value, series, max(points.value)
FROM points CROSS JOIN json_each('[600, 3600, 14400, 172800]') AS width
WHERE series IN (
	SELECT one.value ->> 'ID' FROM records, json_each(records.value, '$.Series') AS one
	WHERE records.key GLOB 'series/*' AND (records.value ->> 'Prefix') || (one.value ->> 'Name') IN ('disk', 'memory', 'cpu'))
GROUP BY 1, 2, 3;
