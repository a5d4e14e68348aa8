import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { rolldown } from "rolldown";
import { dist, root } from "./workspace.mjs";

const ENTRIES = { openmates: "packages/cli/src/main.ts", index: "packages/host/src/public.ts" };

/**
 * Bundles the SQLite driver's JavaScript, which halves its load time, and points it at the installed package for the
 * binary. The two must match, so package.json names an exact version. `require.resolve` would cost most of the gain.
 */
const inlineSqliteLoader = {
  name: "inline-sqlite-loader",
  transform: {
    filter: { id: /@photostructure[\\/]sqlite[\\/]dist/ },
    handler(code) {
      const ownFolder = 'join(_dirname(), "..")';
      if (!code.includes(ownFolder)) throw new Error("The SQLite driver no longer finds its binary as expected");
      const installed = `require.resolve.paths("@photostructure/sqlite")
        .map((folder) => join(folder, "@photostructure/sqlite")).find(require("node:fs").existsSync)`;
      return code.replace(ownFolder, installed);
    },
  },
};

/** The CLI and the SDK, in one build so that they share each module. CommonJS, because Node starts it sooner. */
async function bundleForNode() {
  const bundler = await rolldown({
    cwd: root,
    input: Object.fromEntries(Object.entries(ENTRIES).filter(([, path]) => existsSync(join(root, path)))),
    platform: "node",
    external: ["keytar", "bufferutil", "utf-8-validate"],
    plugins: [inlineSqliteLoader],
    // Some packages' `main` is a UMD file whose requires no bundler can follow.
    resolve: { mainFields: ["module", "main"] },
    onLog(level, log, report) {
      // yargs uses `import.meta.resolve` only to extend config files, and we give it none.
      if (log.code === "EMPTY_IMPORT_META" && log.id?.includes("apply-extends")) return;
      report(log.code === "UNRESOLVED_IMPORT" ? "error" : level, log);
    },
  });
  const { output } = await bundler.generate({
    format: "cjs",
    minify: true,
    strict: true,
    dynamicImportInCjs: false,
    // Each file costs a little to load, so all that the entries load at once goes in one.
    codeSplitting: { groups: [{ name: "core", tags: ["$initial"], test: (id) => !/packages[\\/]cli|yargs/.test(id) }] },
    entryFileNames: "[name].cjs",
    chunkFileNames: "chunk-[name]-[hash].cjs",
  });
  await bundler.close();

  const entriesLast = output.toSorted((a, b) => Number(a.isEntry) - Number(b.isEntry));
  const files = new Map(entriesLast.map((chunk) => [chunk.fileName, chunk.code]));
  const program = files.get("openmates.cjs");
  if (program && !program.startsWith("#!")) files.set("openmates.cjs", `#!/usr/bin/env node\n${program}`);
  // Node cannot find the names that minified CommonJS exports.
  const names = output.find((chunk) => chunk.fileName === "index.cjs")?.exports ?? [];
  files.set("index.mjs", `import sdk from "./index.cjs";\nexport const { ${names.join(", ")} } = sdk;\n`);
  return files;
}

/** Replaces each file whole and in order, so that a command which starts meanwhile never loads half of one. */
function publish(files) {
  for (const [name, content] of files) {
    const path = join(dist, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(`${path}.new`, content, { mode: name === "openmates.cjs" ? 0o755 : 0o644 });
    renameSync(`${path}.new`, path);
  }
  for (const name of readdirSync(dist)) {
    if (name.startsWith("chunk-") && !files.has(name)) rmSync(join(dist, name));
  }
}

export async function bundle() {
  publish(await bundleForNode());
}
