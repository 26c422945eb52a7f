-- name: erased_texts
-- The counterpart of keep_resent_fingerprints in erasure/tombstones.sql.
SELECT given.place FROM sessions s, unnest($texts::text[]) WITH ORDINALITY AS given (content, place)
WHERE s.id = ANY($sessions)
  AND EXISTS (SELECT FROM forgotten_fingerprints WHERE workspace_id = s.workspace_id)
  AND (SELECT true FROM forgotten_fingerprints
       WHERE workspace_id = s.workspace_id
         AND fingerprint = identity_fingerprint(s.workspace_id, 'message', given.content, s.created_at));
