"""An MCP server with one tool."""

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("warehouse", log_level="CRITICAL")


@server.tool()
def track_parcel(order_id: str) -> str:
    """Says where a parcel is."""
    if order_id == "lost":
        raise ToolError("no such parcel")
    return f"{order_id} is in Utrecht"


if __name__ == "__main__":
    server.run()
