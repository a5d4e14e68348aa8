// The board as tools for an agent.

export { quoted } from "./briefing/text.ts";
export { listenOnSocket, type SocketServer } from "./mcp/socket.ts";
export type { Tool } from "./tools/table.ts";
export { Toolbox, type ToolOutcome } from "./tools/toolbox.ts";
