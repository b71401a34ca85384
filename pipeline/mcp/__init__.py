"""Our tools for an outside agent, by the Model Context Protocol. See docs/mcp.md."""
