-- name: messages
SELECT m.id, m.public_id, m.position, m.tool IS NOT NULL AS is_tool, m.audience <> '{}' AS observed,
       EXISTS (SELECT FROM rereads WHERE message_id = m.id) AS reread,
       ARRAY(
           SELECT d.conclusion_id FROM supports s JOIN derivations d ON d.id = s.derivation_id
           WHERE s.message_id = m.id AND NOT s.borrowed GROUP BY 1 ORDER BY min(s.span_start), 1
       ) AS conclusions
FROM live_turns m WHERE m.session_id = $session AND m.public_id = ANY($ids) ORDER BY m.position;
