// The board as tools for an agent.

export { listenOnSocket, type SocketServer } from "./mcp/socket.ts";
export type { Tool } from "./tools/table.ts";
export { Toolbox, type ToolOutcome } from "./tools/toolbox.ts";
