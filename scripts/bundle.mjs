import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { rolldown } from "rolldown";
import { bundleApp } from "./bundle-app.mjs";
import { bundleBoard } from "./bundle-board.mjs";
import { startUpPlugins } from "./start-up-plugins.mjs";
import { trainCodeCaches } from "./train-caches.mjs";
import { dist, root } from "./workspace.mjs";

const ENTRIES = { cli: "packages/cli/src/main.ts", index: "packages/host/src/public.ts" };
const CHUNK_NAME = "chunk-[name]-[hash].cjs";
const WRITING = /[\\/](writes.land|sync.store-pages|replica.index-tasks|core.group-commit)\.ts$/;
const LOADER = join(root, "scripts", "chunk-loader.cjs");

/** The CLI and the SDK, in one build so that they share each module. CommonJS, because Node starts it sooner. */
async function bundleForNode(plugins) {
  const bundler = await rolldown({
    cwd: root,
    input: ENTRIES,
    platform: "node",
    external: ["keytar", "bufferutil", "utf-8-validate"],
    plugins,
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
    // V8 reads ASCII source sooner.
    minify: { compress: true, mangle: true, codegen: { removeWhitespace: true, asciiOnly: true } },
    comments: { annotation: false, jsdoc: false },
    strict: true,
    dynamicImportInCjs: false,
    // Each file costs a little to load, so all that the entries load at once goes in one, and all that a write adds.
    codeSplitting: {
      groups: [
        { name: "core", priority: 1, tags: ["$initial"], test: (id) => !/packages[\\/]cli|yargs/.test(id) },
        { name: "writes", test: WRITING },
      ],
    },
    // V8 matches a code cache to its source by length alone, so whatever has one is named by its content.
    entryFileNames: ({ name }) => (name === "index" ? "index.cjs" : CHUNK_NAME),
    chunkFileNames: CHUNK_NAME,
  });
  await bundler.close();

  return output;
}

/** Replaces a file whole, so that a command which starts meanwhile never loads half of it. */
function publish(path, content, mode = 0o644) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.new`, content, { mode });
  renameSync(`${path}.new`, path);
}

function publishSdk(folder, { code, exports }) {
  publish(join(folder, "index.cjs"), code);
  // Node cannot find the names that minified CommonJS exports.
  publish(join(folder, "index.mjs"), `import sdk from "./index.cjs";\nexport const { ${exports.join(", ")} } = sdk;\n`);
}

/** The SDK as ES modules that need no bundler. What few calls need stays in chunks that load when they are made. */
async function publishBrowserSdk() {
  const bundler = await rolldown({
    cwd: root,
    input: "packages/browser/src/public.ts",
    platform: "browser",
    // A module that Node loads late, to start sooner, may be one that a browser always needs.
    checks: { ineffectiveDynamicImport: false },
    onLog: (level, log, report) => report(log.code === "UNRESOLVED_IMPORT" ? "error" : level, log),
  });
  const { output } = await bundler.generate({
    minify: true,
    comments: { annotation: false },
    entryFileNames: "index.mjs",
    chunkFileNames: "[name]-[hash].mjs",
    codeSplitting: { groups: [{ name: "core", tags: ["$initial"] }] },
  });
  await bundler.close();
  for (const { fileName, code } of output) publish(join(dist, "browser", fileName), code);
  for (const name of readdirSync(join(dist, "browser"))) {
    if (!output.some(({ fileName }) => fileName === name)) rmSync(join(dist, "browser", name));
  }
}

function publishFolder(folder, files) {
  for (const [name, content] of files) publish(join(dist, folder, name), content);
  const kept = new Set([...files.keys()].map((name) => join(dist, folder, name)));
  for (const entry of readdirSync(join(dist, folder), { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    if (entry.isFile() && !kept.has(path)) rmSync(path);
  }
}

/** Builds the CLI and the SDK into `folder`. The benchmark also calls this, to leave a plugin out. */
export async function publishForNode(folder, plugins) {
  const output = await bundleForNode(plugins);
  const entry = (name) => output.find((chunk) => chunk.isEntry && chunk.name === name);
  const chunks = output.filter((chunk) => chunk !== entry("index"));
  for (const { fileName, code } of chunks) publish(join(folder, fileName), code.replace(/^#!.*/, ""));
  publishSdk(folder, entry("index"));
  await trainCodeCaches(LOADER, join(folder, entry("cli").fileName));
  const launch = `exports.runChunks(join(__dirname, "${entry("cli").fileName}"));\n`;
  publish(join(folder, "openmates.cjs"), `#!/usr/bin/env node\n${readFileSync(LOADER, "utf8")}\n${launch}`, 0o755);
  for (const name of readdirSync(folder)) {
    const stale = name.startsWith("chunk-") && !chunks.some(({ fileName }) => name.startsWith(fileName));
    if (stale) rmSync(join(folder, name));
  }
}

export async function bundle() {
  publishFolder("board", await bundleBoard());
  publishFolder("app", await bundleApp());
  await publishBrowserSdk();
  await publishForNode(dist, startUpPlugins);
}
