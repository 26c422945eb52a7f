"""Memory as MCP tools. Only `endpoint` may be imported at start-up: `mcp` is heavy."""
