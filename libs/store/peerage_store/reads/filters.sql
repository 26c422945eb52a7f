-- name: has_premise
EXISTS (
    SELECT FROM beliefs own
    JOIN derivations d ON d.conclusion_id = own.conclusion_id AND own.observer_id = ANY(d.audience)
    JOIN supports ON supports.derivation_id = d.id
    JOIN beliefs premise ON premise.conclusion_id = supports.premise_id AND premise.observer_id = own.observer_id
    WHERE (own.id = b.id OR own.merged_into = b.id) AND /*premise*/
)

-- name: kept_names
ARRAY(SELECT kept_peer_name($filter_workspace::text, given) FROM unnest(/*names*/) given)
