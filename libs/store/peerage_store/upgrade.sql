-- name: is_finished
SELECT finished_at IS NOT NULL FROM upgrades WHERE version = '0.2.0';

-- name: old_connections
-- Version 0.1.0 gives its connections no name, or the one in its URL, which follows ours after a
-- space. PgBouncer may add " - address" to any name, and calls an unnamed client "app" when it does.
-- 0.1.0 closes a connection that has been idle for five minutes, so an older one is not its own.
SELECT format('process %s of role %s from %s', pid, usename, coalesce(host(client_addr), 'a local or hidden address'))
FROM pg_stat_activity
WHERE datname = current_database() AND coalesce(backend_type, 'client backend') = 'client backend'
  AND pid <> pg_backend_pid() AND has_table_privilege(usesysid, 'work', 'UPDATE')
  AND split_part(application_name, ' - ', 1) IN (
      '', 'app', substring(split_part(current_setting('application_name'), ' - ', 1) FROM '^peerage\S* (.*)')
  )
  AND (state = 'idle' AND state_change < now() - interval '310 seconds') IS NOT TRUE
ORDER BY pid;

-- name: finish
UPDATE upgrades SET finished_at = now() WHERE version = '0.2.0' AND finished_at IS NULL;
