import { TOOLS, type Tool } from "../../packages/agents/src/tools/table.ts";
import { operations } from "../../packages/host/src/index.ts";
import { splitTools } from "../../packages/runner/src/job/split-tool.ts";
import { type Running, start } from "../harness.ts";
import { CASES } from "./cases/all.ts";
import { type Row, rowOf, type Timer, timed } from "./row.ts";
import type { Scene } from "./scene.ts";

let lastId = 0;

/** Speaks line by line, so that no client library is in the times. */
export async function request({ stdin, prints }: Running, method: string, params: object): Promise<unknown> {
  stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: ++lastId, method, params })}\n`);
  const [line] = await prints(/^\{.*\n/m);
  const { result } = JSON.parse(line);
  if (!result || result.isError) throw new Error(`${method} failed: ${line}`);
  return result;
}

export function initialize(server: Running): Promise<unknown> {
  const clientInfo = { name: "benchmark", version: "1" };
  return request(server, "initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
}

export function mcpServer(scene: Scene): Promise<Running> {
  scene.caller = { ai: "other_ai", certain: true };
  return scene.once("mcp", async () => {
    const server = start(scene.owner.command("mcp"));
    scene.atEnd(server.stop);
    await initialize(server);
    return server;
  });
}

function toolCall(name: string): Timer {
  return async ({ scene, input }) => {
    const server = await mcpServer(scene);
    return timed(() => request(server, "tools/call", { name, arguments: input }));
  };
}

/** Warm calls to the built `openmates mcp`, over stdio. */
export function mcpRows(): Row[] {
  const tools = Object.entries<Tool>({ ...TOOLS, ...splitTools });
  return Object.entries(CASES).flatMap(([operation, own]) => {
    // A tool may wrap its operation, which keeps the inputs.
    const declared = (operations as Record<string, Tool["operation"]>)[operation]?.input();
    // A tool gives one page of rows, however many there are.
    const job = own.job === "rows" ? "fixed" : own.job;
    return tools
      .filter(([, tool]) => tool.operation.input() === declared)
      .map(([name]) => {
        const row = rowOf(name, operation, { ...own, job }, toolCall(name));
        return { ...row, turn: (scene: Scene) => mcpServer(scene).then(() => row.turn(scene)) };
      });
  });
}
