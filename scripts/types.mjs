import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describeApi } from "./types/model.mjs";
import { declarationFile } from "./types/syntax.mjs";
import { dist } from "./workspace.mjs";

/** Writes a declaration file for each public entry. Neither imports anything. */
export async function writeTypes(folder = join(dist, "types")) {
  const api = await describeApi();
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  for (const [name, { specifier, declarations }] of Object.entries(api))
    writeFileSync(join(folder, `${name}.d.ts`), declarationFile(specifier, declarations));
  // Both `import` and `require` may use CommonJS declarations.
  writeFileSync(join(folder, "package.json"), '{ "type": "commonjs" }\n');
  return api;
}
