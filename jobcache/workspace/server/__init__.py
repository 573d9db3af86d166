"""A workspace over REST, websockets and MCP."""
