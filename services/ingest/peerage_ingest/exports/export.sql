-- Each query gives the entries of one kind, with the names that transfer.proto gives their fields.
-- $peer is NULL for the whole workspace. No erasure is under way in the snapshot, so it has no tombstones.

-- name: begin
SELECT now(), set_config('TimeZone', 'UTC', true), set_config('jit', 'off', true);

-- name: open
DECLARE entries NO SCROLL CURSOR FOR SELECT to_jsonb(entry)::text FROM (/*query*/) entry;

-- name: fetch
FETCH 100 FROM entries;

-- name: close
CLOSE entries;

-- name: exported_sessions
SELECT * FROM sessions s WHERE workspace_id = $workspace AND (
    $peer::bigint IS NULL
    OR id IN (SELECT session_id FROM memberships WHERE peer_id = $peer)
    OR id IN (SELECT unnest(d.session_ids) FROM beliefs b JOIN derivations d USING (conclusion_id)
              WHERE b.workspace_id = $workspace AND $peer IN (b.observer_id, b.observed_id) AND b.observer_id = ANY(d.audience))
);

-- name: exported_beliefs
SELECT * FROM beliefs WHERE workspace_id = $workspace AND ($peer::bigint IS NULL OR $peer IN (observer_id, observed_id));

-- name: exported_peers
SELECT * FROM peers WHERE workspace_id = $workspace AND merged_into IS NULL AND (
    id = coalesce($peer::bigint, id)
    OR id IN (SELECT m.peer_id FROM (/*sessions*/) s JOIN memberships m ON m.session_id = s.id)
    OR id IN (SELECT unnest(ARRAY[observer_id, observed_id]) FROM (/*beliefs*/) b)
    OR id IN (SELECT unnest(ARRAY[observer_id, observed_id]) FROM cards
              WHERE workspace_id = $workspace AND $peer IN (observer_id, observed_id))
);

-- name: contents
-- One peer's beliefs may rest on messages that it did not witness. A whole export has them all.
SELECT ARRAY(SELECT (id, last_position) FROM (/*sessions*/) s) AS sessions,
       ARRAY(SELECT id FROM (/*peers*/) p) AS peers,
       ARRAY(SELECT public_id FROM (/*beliefs*/) b WHERE $peer IS NOT NULL) AS beliefs;

-- name: count_messages
SELECT count(*) FROM unnest($sessions::bigint[], $ends::bigint[]) AS held (session, last)
JOIN live_messages m ON m.session_id = held.session AND m.position <= held.last
WHERE $peer::bigint IS NULL OR $peer = ANY(m.witnesses);

-- name: workspace
SELECT metadata::text AS metadata_json, configuration, created_at,
       CASE WHEN $peer::bigint IS NULL THEN encode(hash_key, 'base64') END AS hash_key
FROM workspaces WHERE id = $workspace;

-- name: forgotten
SELECT encode(fingerprint, 'base64') AS fingerprint, encode(sha256(w.hash_key), 'base64') AS key_digest
FROM forgotten_fingerprints f JOIN workspaces w ON w.id = f.workspace_id
WHERE w.id = $workspace AND $peer::bigint IS NULL ORDER BY f.fingerprint;

-- name: peer
-- In one peer's export, the others come without their metadata, aliases and display names.
SELECT name AS id, configuration, created_at,
       CASE WHEN id = coalesce($peer::bigint, id) THEN metadata::text ELSE '{}' END AS metadata_json,
       CASE WHEN id = coalesce($peer, id) THEN aliases END AS aliases,
       'PEER_ROLE_' || upper(nullif(role, '')) AS role,
       CASE WHEN id = coalesce($peer, id) THEN display_name END AS display_name
FROM (/*peers*/) p LEFT JOIN peer_profiles f ON f.peer_id = p.id ORDER BY p.id;

-- name: session
SELECT name AS id, metadata::text AS metadata_json, configuration, created_at, last_position, ARRAY(
    SELECT jsonb_build_object('peer_id', p.name, 'observe_me', observe_me, 'observe_others', observe_others,
                              'joined_at', joined_at, 'left_at', left_at)
    FROM memberships m JOIN peers p ON p.id = m.peer_id WHERE m.session_id = s.id ORDER BY m.id
) AS stays
FROM (/*sessions*/) s ORDER BY s.id;

-- name: message
-- Where the first of a line of clones is gone, the oldest copy takes its place.
SELECT public_id AS id, session_name AS session_id, position, peer_name AS peer_id, content, tool, from_document,
       metadata::text AS metadata_json, configuration, created_at, utc_offset_minutes,
       ARRAY(SELECT name FROM peers WHERE id = ANY(m.witnesses) ORDER BY id) AS witnesses,
       ARRAY(SELECT name FROM peers WHERE id = ANY(m.audience) ORDER BY id) AS audience,
       CASE WHEN copied_from IS NOT NULL THEN nullif(coalesce(
           (SELECT public_id FROM messages WHERE id = m.copied_from),
           (SELECT public_id FROM messages WHERE copied_from = m.copied_from ORDER BY id + 0 LIMIT 1)
       ), public_id) END AS copied_from,
       (SELECT aliases FROM peers WHERE id = m.peer_id AND id = coalesce($peer::bigint, id)) AS aliases,
       encode(fingerprint, 'hex') AS fingerprint
FROM live_turns m
WHERE session_id IN (SELECT id FROM (/*sessions*/) s) AND ($peer IS NULL OR $peer = ANY(witnesses))
ORDER BY m.id;

-- name: scope
SELECT name AS id, metadata::text AS metadata_json, created_at FROM scopes c
WHERE workspace_id = $workspace AND (
    $peer::bigint IS NULL OR id IN (SELECT scope_id FROM scope_sessions JOIN (/*sessions*/) s ON s.id = session_id)
) ORDER BY c.id;

-- name: scoped_session
SELECT c.name AS scope_id, s.name AS session_id, added_at
FROM (/*sessions*/) s JOIN scope_sessions x ON x.session_id = s.id JOIN scopes c ON c.id = x.scope_id ORDER BY x.id;

-- name: conclusion
SELECT (SELECT name FROM peers WHERE id = c.observed_id) AS observed_id, content, 'LEVEL_' || upper(level) AS level,
       'KIND_' || upper(kind) AS kind, 'ORIGIN_' || upper(origin) AS origin, model, confidence, event_date,
       expires_at, trace_id, created_at, attribute, entities, project, cues, 'ENDING_' || upper(ending) AS ending,
       length(repeat_key) > 16 AS one_wording,
       ARRAY(
           SELECT jsonb_build_object(
               'audience', ARRAY(SELECT name FROM peers WHERE id = ANY(d.audience) AND id = ANY(held.observers) ORDER BY id),
               'session_ids', ARRAY(SELECT name FROM sessions WHERE id = ANY(d.session_ids) ORDER BY id),
               'said_at', d.said_at,
               'supports', ARRAY(
                   SELECT jsonb_build_object('message_id', m.public_id, 'start', s.span_start, 'end', s.span_end,
                                             'premise_id', premise.public_id, 'borrowed', s.borrowed)
                   FROM supports s LEFT JOIN messages m ON m.id = s.message_id
                   LEFT JOIN LATERAL (
                       SELECT public_id FROM (/*beliefs*/) b WHERE conclusion_id = s.premise_id ORDER BY observer_id LIMIT 1
                   ) premise ON true
                   WHERE s.derivation_id = d.id ORDER BY m.id, s.span_start, premise.public_id, s.borrowed))
           FROM derivations d WHERE d.conclusion_id = c.id AND d.audience && held.observers ORDER BY d.id
       ) AS derivations,
       ARRAY(
           SELECT jsonb_build_object(
               'id', b.public_id, 'observer_id', p.name, 'standing', b.standing, 'verbatim', b.verbatim,
               'learned_at', b.learned_at, 'retracted_at', b.retracted_at, 'pinned', b.pinned,
               'unpinned_standing', b.unpinned_standing, 'dreamed', b.id <= dreams.dreamed_through,
               'card_fields', ARRAY(
                   SELECT jsonb_build_object('name', name, 'type', type, 'value_json', value::text)
                   FROM card_fields WHERE belief_id = b.id ORDER BY id),
               'changes', ARRAY(
                   SELECT jsonb_build_object('action', action, 'happened_at', happened_at, 'actor', actor)
                   FROM (SELECT * FROM audit_log WHERE ids @> ARRAY[b.public_id COLLATE "default"] OFFSET 0) entry
                   ORDER BY id))
           FROM beliefs b JOIN peers p ON p.id = b.observer_id LEFT JOIN dreams USING (observer_id, observed_id)
           WHERE b.conclusion_id = c.id AND b.observer_id = ANY(held.observers) ORDER BY b.observer_id
       ) AS beliefs
FROM (SELECT conclusion_id, array_agg(observer_id) AS observers FROM (/*beliefs*/) b GROUP BY 1) held
JOIN conclusions c ON c.id = held.conclusion_id
ORDER BY c.created_at, c.id;

-- name: link
SELECT public_id AS id, (SELECT public_id FROM beliefs WHERE id = b.merged_into) AS merged_into,
       (SELECT public_id FROM beliefs WHERE id = b.replaced_by) AS replaced_by, replaced_at
FROM (/*beliefs*/) b WHERE b.merged_into IS NOT NULL OR b.replaced_by IS NOT NULL ORDER BY b.public_id;

-- name: card
SELECT observer.name AS observer_id, observed.name AS observed_id, lines, set_at
FROM cards c JOIN peers observer ON observer.id = c.observer_id JOIN peers observed ON observed.id = c.observed_id
WHERE c.workspace_id = $workspace AND ($peer::bigint IS NULL OR $peer IN (c.observer_id, c.observed_id))
ORDER BY c.observer_id, c.observed_id;

-- name: summary
SELECT s.name AS session_id, x.long, x.structured, x.last_position, x.content, x.model, x.created_at,
       (SELECT count(*) FROM messages WHERE session_id = s.id AND position <= x.last_position) AS message_count,
       ARRAY(SELECT name FROM peers WHERE id = ANY(x.witnesses) ORDER BY id) AS witnesses
FROM (/*sessions*/) s JOIN summaries x ON x.session_id = s.id
WHERE $peer::bigint IS NULL OR $peer = ANY(x.witnesses)
ORDER BY s.id, x.long, x.last_position;

-- name: file_entries
SELECT m.public_id AS message_id, array_agg(encode(digest, 'base64') ORDER BY digest) AS digests
FROM file_entries e JOIN messages m ON m.id = e.message_id
WHERE m.workspace_id = $workspace AND $peer::bigint IS NULL GROUP BY m.id ORDER BY m.id;

-- name: unreconciled
SELECT min(b.public_id) AS id FROM unreconciled u JOIN (/*beliefs*/) b USING (conclusion_id) GROUP BY u.id ORDER BY u.id;

-- name: reading
SELECT s.name AS session_id, jsonb_agg(jsonb_build_object(
    'kind', w.kind, 'position', w.cursor, 'unfinished', w.due_at IS NOT NULL OR w.waiting IS NOT NULL
) ORDER BY w.kind) AS cursors
FROM (/*sessions*/) s JOIN work w ON w.subject = s.id AND w.kind IN ('verbatim', 'distill', 'summarize')
GROUP BY s.id, s.name ORDER BY s.id;

-- name: standing_questions
SELECT name, definition FROM standing_questions WHERE workspace_id = $workspace ORDER BY id;
