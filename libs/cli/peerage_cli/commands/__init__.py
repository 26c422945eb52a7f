"""The commands that use a running Peerage, and those that look after one."""
