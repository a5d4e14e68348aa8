import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { McpServer } from "../drivers/driver.ts";
import { PrivateFolder } from "../system/private-folder.ts";
import type { McpOptions } from "./server.ts";

const HANG_UP_MS = 500;

/** Joins its stdio to the socket, and ends with either. */
const PIPE = `const socket = require("net").connect(process.argv[1]);
process.stdin.on("end", () => process.exit()).pipe(socket).on("end", () => process.exit()).pipe(process.stdout);`;

export interface SocketServer {
  /** What an agent starts in order to reach it. */
  server: McpServer;
  path: string;
  close(): Promise<void>;
}

/** Serves from this process, on a socket in a private folder. */
export async function listenOnSocket(name: string, options: McpOptions): Promise<SocketServer> {
  const folder = new PrivateFolder();
  const path = join(folder.path, "mcp");
  const clients = new Map<Socket, () => Promise<void>>();

  async function serve(socket: Socket): Promise<void> {
    clients.set(socket, async () => {});
    const [{ createMcpServer }, { StdioServerTransport }] = await Promise.all([
      import("./server.ts"),
      import("@modelcontextprotocol/sdk/server/stdio.js"),
    ]);
    const { server, idle } = createMcpServer(options);
    clients.set(socket, idle);
    await server.connect(new StdioServerTransport(socket, socket));
  }

  const listener = createServer((socket) => void serve(socket.on("error", () => {})).catch(() => socket.destroy()));
  await once(listener.listen(path), "listening");
  return {
    server: { name, command: process.execPath, args: ["-e", PIPE, path] },
    path,
    async close() {
      listener.close();
      for (const [socket, idle] of clients) {
        // The other end hangs up by exiting.
        if (!socket.destroyed) await Promise.race([once(socket.end(), "close").catch(() => {}), sleep(HANG_UP_MS)]);
        socket.destroy();
        await idle();
      }
      folder.remove();
    },
  };
}
