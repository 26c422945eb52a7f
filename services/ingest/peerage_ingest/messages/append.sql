-- name: append
-- The session's row stays locked until commit, so position order is commit order.
WITH advanced AS (
    UPDATE sessions SET last_position = last_position + $count
    WHERE id = $session AND revision = $session_revision AND erasure_id IS NULL
      AND EXISTS (SELECT FROM workspaces WHERE id = $workspace AND revision = $workspace_revision AND erasure_id IS NULL)
    RETURNING last_position
), stored AS (
    INSERT INTO messages (public_id, workspace_id, session_id, position, peer_id, content, token_count, metadata,
                          configuration, created_at, utc_offset_minutes, witnesses, audience, fingerprint, tool,
                          from_document)
    SELECT m.public_id, $workspace, $session, advanced.last_position - $count + m.number, m.author, m.content,
           m.token_count, m.metadata, m.configuration, m.time, m.minutes, $witnesses, m.audience::bigint[], m.fingerprint,
           m.tool, m.from_document
    FROM advanced, unnest(
        $public_ids::text[], $authors::bigint[], $contents::text[], $token_counts::integer[], $metadata::jsonb[],
        $configurations::jsonb[], $times::timestamptz[], $offsets::smallint[], $audiences::text[], $fingerprints::bytea[],
        $tools::jsonb[], $documents::boolean[]
    ) WITH ORDINALITY AS m (public_id, author, content, token_count, metadata, configuration, time, minutes,
                            audience, fingerprint, tool, from_document, number)
), keyed AS (
    INSERT INTO requests (workspace_id, request_id, digest, results)
    SELECT $workspace, $request_id::text, $digest, $results FROM advanced WHERE $request_id <> ''
)
SELECT last_position, /*request_work*/ FROM advanced;

-- name: known_fingerprints
SELECT fingerprint, public_id, position FROM live_messages
WHERE session_id = $session AND created_at = ANY($times) AND fingerprint = ANY($fingerprints)
UNION ALL
SELECT fingerprint, NULL, NULL FROM forgotten_fingerprints
WHERE workspace_id = $workspace AND fingerprint = ANY($fingerprints)
ORDER BY position;
