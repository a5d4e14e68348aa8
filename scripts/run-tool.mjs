// Runs one of the project's TypeScript programs, such as the benchmark, on a Node that cannot load TypeScript.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build, install } from "./setup.mjs";
import { root } from "./workspace.mjs";

await install();
await build();

const [entry] = process.argv.splice(2, 1);
const dir = join(root, "node_modules", ".cache", entry);
const { build: bundle } = await import("rolldown");
await bundle({
  cwd: root,
  input: { main: entry },
  platform: "node",
  external: ["keytar", "@photostructure/sqlite", "playwright-core", "bufferutil", "utf-8-validate"],
  resolve: { mainFields: ["module", "main"] },
  output: { dir, cleanDir: true, entryFileNames: "[name].mjs", chunkFileNames: "[name]-[hash].mjs" },
});
process.chdir(root);
await import(pathToFileURL(join(dir, "main.mjs")));
