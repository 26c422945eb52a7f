-- name: announce
WITH gone AS (DELETE FROM model_runners WHERE alive_until < now() AND id <> $id)
INSERT INTO model_runners VALUES ($id, $kinds, now() + $period)
ON CONFLICT (id) DO UPDATE SET alive_until = excluded.alive_until;

-- name: withdraw
DELETE FROM model_runners WHERE id = $id;

-- name: can_wake
w.waiting = 'model' AND w.kind = ANY(ARRAY(SELECT unnest(kinds) FROM model_runners WHERE alive_until > now()))

-- name: wake
UPDATE work SET waiting = NULL, due_at = now(), opened_at = now() WHERE (kind, subject) IN (
    SELECT kind, subject FROM work w WHERE /*can_wake*/ AND /*scope*/ FOR NO KEY UPDATE SKIP LOCKED
)
RETURNING true;

-- name: any_alive
SELECT EXISTS (SELECT FROM model_runners WHERE alive_until > now() AND $kind = ANY(kinds));
