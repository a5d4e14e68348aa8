import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, posix } from "node:path";
import { dist, root, runTool } from "./workspace.mjs";

const ENTRIES = ["host/src/public", "browser/src/public"];
const SPECIFIER = /(?<=(?:from |import ?\(?)")[^"]+(?=")/g;

/** The workspace module that `specifier` names from `module`, or null for a library. */
function resolveModule(specifier, module) {
  if (specifier.startsWith(".")) return posix.join(posix.dirname(module), specifier).replace(/\.[jt]s$/, "");
  const [scope, name, ...path] = specifier.split("/");
  return scope === "@openmates" ? `${name}/src/${path.join("/") || "index"}` : null;
}

/** Writes the declarations that the public entries reach, with workspace imports made relative. */
export async function writeTypes() {
  const emitted = mkdtempSync(join(tmpdir(), "openmates-types-"));
  const types = join(dist, "types");
  try {
    const tsc = join(root, "node_modules", "typescript", "bin", "tsc");
    await runTool(process.execPath, [tsc, "--project", "tsconfig.types.json", "--outDir", emitted]);
    rmSync(types, { recursive: true, force: true });
    const modules = new Set(ENTRIES);
    for (const module of modules) {
      const text = readFileSync(join(emitted, `${module}.d.ts`), "utf8").replace(SPECIFIER, (specifier) => {
        const target = resolveModule(specifier, module);
        if (!target) return specifier;
        modules.add(target);
        return `./${posix.relative(posix.dirname(module), target)}.js`;
      });
      const path = join(types, `${module}.d.ts`);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text);
    }
    // Both `import` and `require` may use CommonJS declarations.
    writeFileSync(join(types, "package.json"), '{ "type": "commonjs" }\n');
  } finally {
    rmSync(emitted, { recursive: true, force: true });
  }
}
