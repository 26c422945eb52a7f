-- name: ask
INSERT INTO dreams AS d (observed_id, observer_id, asked, asked_revision, session_id)
VALUES ($observed, $observer, $asked, 1, $session)
ON CONFLICT (observed_id, observer_id) DO UPDATE SET
    asked = CASE WHEN d.asked = 'full' THEN 'full' ELSE excluded.asked END,
    asked_revision = d.asked_revision + 1,
    session_id = CASE WHEN d.asked IS NULL OR d.session_id = excluded.session_id THEN excluded.session_id END,
    dreamed_through = CASE WHEN $rebuild AND excluded.asked = 'full' THEN 0 ELSE d.dreamed_through END,
    card_inputs = CASE WHEN NOT $rebuild THEN d.card_inputs END;
