import { setImmediate } from "node:timers/promises";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { createMcpServer, type McpOptions } from "./server.ts";

/** Serves on this process's stdin and stdout until the client hangs up. Calls that had begun still finish. */
export async function serveStdio(options: McpOptions): Promise<void> {
  const { server, idle } = createMcpServer(options);
  const hungUp = new Promise<void>((resolve) => {
    process.stdin.once("end", resolve).once("error", resolve);
    server.onclose = resolve;
  });
  await server.connect(new StdioServerTransport());
  await hungUp;
  // The MCP SDK takes a few ticks to hand a request over, and again to send its reply.
  await setImmediate();
  await idle();
  await setImmediate();
  await server.close();
}
