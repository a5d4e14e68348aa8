import { once } from "node:events";
import { realpath } from "node:fs/promises";
import { createConnection } from "node:net";
import { join } from "node:path";
import { hasCode } from "@openmates/sdk";
import { codexHome } from "../../system/environment.ts";
import type { Channel } from "../child.ts";
import type { Program } from "../program.ts";

/** Connects to Codex's shared daemon, the only process that knows what its threads are doing. Null if none runs. */
export async function connectToDaemon(program: Program): Promise<Channel | null> {
  const link = join(codexHome(program.env), "app-server-control", "app-server-control.sock");
  // The link's own path can be too long for a socket address.
  const path = await realpath(link).catch(() => null);
  if (!path) return null;

  const { WebSocket } = await import("ws");
  const socket = new WebSocket("ws://localhost/", {
    createConnection: () => createConnection(path),
    perMessageDeflate: false,
  });
  socket.on("error", () => {});
  try {
    await program.inTime(once(socket, "open"));
  } catch (error) {
    socket.terminate();
    // A daemon that is dying, or was killed, leaves its socket behind.
    if (["ECONNREFUSED", "ECONNRESET"].includes((error as NodeJS.ErrnoException).code ?? "")) return null;
    throw hasCode(error, "AGENT_UNAVAILABLE")
      ? error
      : program.failed(`its daemon cannot be reached: ${(error as Error).message}`);
  }

  return {
    listen(onMessage, onEnd) {
      socket.on("close", () => onEnd(program.failed("its daemon closed the connection.")));
      socket.on("message", (data) => {
        try {
          onMessage(program.parseJson(String(data)));
        } catch (error) {
          onEnd(error as Error);
        }
      });
    },
    send: (message) => socket.send(JSON.stringify(message)),
    close: async () => socket.terminate(),
  };
}
