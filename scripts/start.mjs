import { createRequire } from "node:module";
import { join } from "node:path";
import { build, install } from "./setup.mjs";
import { dist } from "./workspace.mjs";

await install();
await build();

// npm runs scripts in the package's folder, and keeps the caller's in INIT_CWD.
if (process.env.npm_lifecycle_event === "start") process.chdir(process.env.INIT_CWD ?? ".");
process.argv[1] = join(dist, "openmates.cjs");
createRequire(import.meta.url)(process.argv[1]);
