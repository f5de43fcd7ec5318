"""gitbrain as tools for an agent: parse, call, print. Only `server` imports the MCP SDK."""
