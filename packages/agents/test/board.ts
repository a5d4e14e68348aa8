import { randomUUID } from "node:crypto";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { onTestFinished } from "vitest";
import { testRelay } from "../../../test/support/devices.ts";
import { admit, sharingDevice } from "../../../test/support/team.ts";
import { identifyFrom } from "../src/mcp/identify.ts";
import { createMcpServer } from "../src/mcp/server.ts";

export async function testBoard() {
  const relay = await testRelay();
  const device = await sharingDevice(relay);
  const writerFor =
    ({ session }) =>
    async (intents) =>
      (await session.project()).write({ plan: async () => intents, result: async () => {} });

  async function addMember(name) {
    const other = await sharingDevice(relay, name);
    await admit(device, other);
    return { ...other, write: writerFor(other) };
  }
  return { ...device, project: await device.session.project(), write: writerFor(device), addMember };
}

export const createIntent = (card, more = {}) => ({
  type: "create",
  task: randomUUID(),
  status: "todo",
  assignee: null,
  card,
  ...more,
});

/** A real MCP client, joined to a server in this process. */
export async function connectMcp(session, { name = "codex-mcp-client", env = {}, meta = undefined, ...options } = {}) {
  const { server } = createMcpServer({ session, identify: identifyFrom(env), version: "0.0.0", ...options });
  const client = new Client({ name, version: "1" });
  const [near, far] = InMemoryTransport.createLinkedPair();
  await Promise.all([server.connect(far), client.connect(near)]);
  onTestFinished(() => client.close());
  async function call(tool, input = {}) {
    const { content, isError } = await client.callTool({ name: tool, arguments: input, _meta: meta });
    const value = JSON.parse(content[0].text);
    if (isError !== "error" in value) throw new Error(`isError is ${isError} for ${content[0].text}`);
    return value;
  }
  return { client, call };
}
