"""The face that agents use: each tool is defined once, and also served over MCP."""
