// Rewrites the SDK's reference, and lists what in the public API still lacks a name or a doc comment.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { install } from "./setup.mjs";
import { root } from "./workspace.mjs";

await install();
const { describeApi } = await import("./types/model.mjs");
const { referencePage } = await import("./types/reference.mjs");

const api = await describeApi();
writeFileSync(join(root, "docs", "sdk-reference.md"), referencePage(api));
for (const fault of new Set([...api.node.faults, ...api.browser.faults])) console.error(fault);
