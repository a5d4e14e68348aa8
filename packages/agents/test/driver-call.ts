// Calls one driver method from a process of its own, which a test puts in a pseudo-terminal.
import { writeFileSync } from "node:fs";
import { loadDriver } from "../src/registry/load.ts";

const [agent, method, json] = process.argv.slice(2);
const argument = JSON.parse(json);
const driver = await loadDriver(agent, { env: process.env, timeoutMs: 30_000 });
// The test keeps pressing Ctrl-C until it sees the result.
process.on("SIGINT", () => {});
const onThread = (id) => writeFileSync("thread", id);
console.log("returned", JSON.stringify(await driver[method](method === "open" ? { ...argument, onThread } : argument)));
