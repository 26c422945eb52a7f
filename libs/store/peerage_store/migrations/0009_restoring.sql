-- Generated ids are unique on a server. A restored message or belief keeps its id unless another
-- workspace has it, and then takes this one, by which later entries and repeats find it again.
CREATE FUNCTION substitute_id(workspace bigint, given text) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT left(translate(encode(sha256(int8send(workspace) || decode(md5(given), 'hex')), 'base64'), '+/', 'x_'), 21)
$$;

CREATE FUNCTION restored_message(workspace bigint, given text) RETURNS bigint
LANGUAGE sql STABLE AS $$
    SELECT min(id) FILTER (WHERE workspace_id = workspace) FROM live_messages
    WHERE public_id IN (given, substitute_id(workspace, given))
$$;

CREATE FUNCTION restored_belief(workspace bigint, given text) RETURNS bigint
LANGUAGE sql STABLE AS $$
    SELECT min(id) FILTER (WHERE workspace_id = workspace) FROM beliefs
    WHERE public_id IN (given, substitute_id(workspace, given))
$$;
