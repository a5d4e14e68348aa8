// An MCP server with one write tool, which appends its text to the file that NOTES_FILE names.
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "notes", version: "1" },
  }),
  "tools/list": () => ({
    tools: [
      {
        name: "note",
        description: "Saves a note.",
        inputSchema: { type: "object", properties: { text: { type: "string" } } },
      },
    ],
  }),
  "tools/call": (params) => {
    appendFileSync(process.env.NOTES_FILE, params.arguments.text);
    return { content: [{ type: "text", text: "Noted." }] };
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const answer = methods[method]
    ? { result: methods[method](params) }
    : { error: { code: -32601, message: "Unknown method" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
}
