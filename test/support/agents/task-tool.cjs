// A custom command that does what its task's text says: `[write NAME]`, `[need NAME]`, `[fail]`, `[hold]` or `[split]`.
// With `[ask]` it asks a question, until it has been told "The answer is".
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const { createInterface } = require("node:readline");
const { setTimeout: sleep } = require("node:timers/promises");

const [journal, mcpConfig, effort = "effort=none"] = process.argv.slice(2);
// What other tasks say is not for it to do.
const prompt = fs.readFileSync(0, "utf8").replace(/^## For background:.*?(?=^## )/gms, "");
const task = require("node:path").basename(process.cwd());

async function callTool(name, input) {
  const { command, args } = JSON.parse(fs.readFileSync(mcpConfig, "utf8")).mcpServers.openmates;
  const server = spawn(command, args);
  const replies = createInterface({ input: server.stdout });
  const ask = (id, method, params) => {
    server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
    return once(replies, "line");
  };
  await ask(1, "initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name, version: "1" } });
  await ask(2, "tools/call", { name, arguments: input });
  server.stdin.end();
}

async function main() {
  fs.appendFileSync(journal, `${task} ${effort}\n`);
  for (const [, verb, name] of prompt.matchAll(/\[(write|need|fail|hold|split|ask) ?([\w.]*)\]/g)) {
    if (verb === "write") fs.writeFileSync(name, task);
    if (verb === "need") fs.readFileSync(name);
    if (verb === "fail") throw new Error(`No luck at ${effort}.`);
    while (verb === "hold" && !fs.existsSync(`${journal}.release`)) await sleep(20);
    if (verb === "ask" && !prompt.includes("The answer is")) return console.log("BLOCKED: Which one?");
    if (verb === "split")
      await callTool("split_task", { subtasks: [{ title: "[split]" }, { title: "Then", after: [1] }] });
  }
  console.log("Done.\nTASK_COMPLETE");
}

main().catch(({ message }) => {
  console.error(message);
  process.exit(1);
});
