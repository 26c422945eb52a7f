-- name: listing
SELECT e.id, e.public_id, e.target_kind, e.target_name, e.actor, e.requested_at, e.completed_at, e.said_at,
       e.message_count, e.conclusion_count, e.summary_count, e.held_count, e.correction_count,
       (SELECT name FROM sessions WHERE id = e.said_in AND erasure_id IS NULL) AS session_name,
       (SELECT name FROM peers WHERE id = e.said_by AND erasure_id IS NULL AND merged_into IS NULL) AS peer_name
FROM erasures e WHERE /*which*/;

-- name: with_id
e.public_id = $id AND e.workspace_digest = $digest

-- name: of_request
e.request_digest = $request

-- name: in_workspace
e.workspace_id = $workspace
