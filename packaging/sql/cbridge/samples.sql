-- Every sample of the metrics that cbridge added to a trace. A gap has no row.
CREATE PERFETTO VIEW cbridge_samples AS
SELECT ts, dur, name, value, track_id
FROM (
  SELECT
    c.ts,
    lead(c.ts) OVER (PARTITION BY c.track_id ORDER BY c.ts, c.id) - c.ts AS dur,
    t.name,
    c.value,
    c.track_id
  FROM counter AS c
  JOIN counter_track AS t ON t.id = c.track_id
  WHERE t.description GLOB '*Fidelity: *Added by cbridge*'
)
-- A track's last point only ends it, and 1e-300 is filler.
WHERE dur > 0 AND (value = 0 OR abs(value) > 1e-299);
