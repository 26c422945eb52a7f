-- name: add
INSERT INTO model_records AS r (workspace_id, model, notes, refused, replies, faulty_replies, plain_facts, missed, trial)
VALUES ($workspace, $model, $notes, $refused, $replies, $faulty_replies, $plain_facts, $missed, ARRAY[$session::bigint])
ON CONFLICT (workspace_id, model) DO UPDATE SET
    notes = r.notes / (1 + r.notes / $most) + excluded.notes,
    refused = r.refused / (1 + r.notes / $most) + excluded.refused,
    replies = r.replies / (1 + r.notes / $most) + excluded.replies,
    faulty_replies = r.faulty_replies / (1 + r.notes / $most) + excluded.faulty_replies,
    plain_facts = r.plain_facts / (1 + r.plain_facts / $most) + excluded.plain_facts,
    missed = r.missed / (1 + r.plain_facts / $most) + excluded.missed,
    trial = CASE WHEN r.trial IS NOT NULL THEN array_remove(r.trial, $session) || excluded.trial END
RETURNING notes, refused, replies, faulty_replies, plain_facts, missed, trial;

-- name: end_trial
UPDATE model_records SET trial = NULL WHERE workspace_id = $workspace AND model = $model;

-- name: records
SELECT model, notes, refused, replies, faulty_replies, plain_facts, missed FROM model_records WHERE workspace_id = $workspace ORDER BY model;
