-- name: find
SELECT evidence_digest, answer FROM cached_answers WHERE workspace_id = $workspace AND key = $key;

-- name: keep
INSERT INTO cached_answers (workspace_id, key, evidence_digest, answer)
VALUES ($workspace, $key, $evidence_digest, $answer)
ON CONFLICT (workspace_id, key) DO UPDATE
SET evidence_digest = excluded.evidence_digest, answer = excluded.answer, created_at = now();

-- name: expire
DELETE FROM cached_answers WHERE created_at < now() - interval '1 day';

-- name: clear
DELETE FROM cached_answers WHERE workspace_id = $workspace;
