// The MCP server on stdio. It loads the MCP SDK.

export { identifyFrom } from "./mcp/identify.ts";
export { serveStdio } from "./mcp/stdio.ts";
