-- A briefing looks a peer's conclusions up by these, so that its cost does not grow with their number.

CREATE INDEX CONCURRENTLY conclusions_by_attribute ON conclusions (observed_id, attribute, id)
    WHERE attribute <> '';
CREATE INDEX CONCURRENTLY conclusions_by_project ON conclusions (observed_id, lower(project))
    WHERE project <> '';
CREATE INDEX CONCURRENTLY conclusions_by_event_date ON conclusions (observed_id, event_date)
    WHERE event_date IS NOT NULL;
