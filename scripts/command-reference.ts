// Rewrites the reference of commands and flags.
import { writeFileSync } from "node:fs";
import { loadAllOperations } from "../packages/cli/src/core/operation-table.ts";

await loadAllOperations();
const { commandReference } = await import("../packages/cli/src/help/reference.ts");
writeFileSync("docs/commands.md", commandReference());
