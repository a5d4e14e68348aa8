// Brings a checkout up to date with nothing but Node and npm. Each step is skipped while its inputs are unchanged.
import crypto from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { withLock } from "./lock.mjs";
import { dist, root, runTool } from "./workspace.mjs";

async function step(stamp, inputs, work) {
  const isFresh = () => existsSync(stamp) && readFileSync(stamp, "utf8") === inputs;
  if (isFresh()) return;
  await withLock(join(root, ".setup.lock"), async () => {
    if (isFresh()) return;
    rmSync(stamp, { force: true });
    await work();
    writeFileSync(stamp, inputs);
  });
}

function lockfileHash() {
  return crypto.hash("sha256", readFileSync(join(root, "pnpm-lock.yaml")));
}

function sourcesHash() {
  const packages = readdirSync(join(root, "packages")).map((name) => join("packages", name));
  const folders = ["scripts", ...packages.map((folder) => join(folder, "src"))];
  const files = folders
    .filter((folder) => existsSync(join(root, folder)))
    .flatMap((folder) => readdirSync(join(root, folder), { recursive: true }).map((name) => join(folder, name)));
  const manifests = ["", ...packages].map((folder) => join(folder, "package.json"));
  const states = [...files, ...manifests].sort().map((file) => {
    const stats = statSync(join(root, file), { throwIfNoEntry: false });
    return stats?.isFile() ? [file, stats.size, stats.mtimeMs] : [];
  });
  return crypto.hash("sha256", JSON.stringify([process.version, lockfileHash(), states]));
}

function giveUp(message) {
  console.error(message);
  process.exit(1);
}

/** npm would only warn of an old Node, and .npmrc silences that. */
function requireNode() {
  const least = JSON.parse(readFileSync(join(root, "package.json"), "utf8")).engines.node.replace(">=", "");
  const [[major, minor], [leastMajor, leastMinor]] = [process.versions.node, least].map((text) => text.split("."));
  if ((major - leastMajor || minor - leastMinor) < 0)
    giveUp(`This needs Node ${least} or later, not ${process.versions.node}.`);
}

export function install() {
  requireNode();
  return step(join(root, "node_modules", ".installed"), lockfileHash(), () => {
    console.error("Installing dependencies…");
    // An outer `npm install --global` or `npm pack --dry-run` must not steer this install.
    const outer = /^npm_config_(global|prefix|location|omit|dry_run|loglevel)$/i;
    const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !outer.test(name)));
    const pnpm = "pnpm@10 install --frozen-lockfile --ignore-scripts --prod=false --config.confirmModulesPurge=false";
    return runTool(`npx --yes --loglevel=error ${pnpm} --loglevel=error`, [], { env, shell: true });
  }).catch(({ message }) => giveUp(`The dependencies could not be installed. ${message}`));
}

export function build() {
  return step(join(dist, ".bundled"), sourcesHash(), async () => (await import("./bundle.mjs")).bundle());
}

export function declareTypes() {
  return step(join(dist, ".declared"), sourcesHash(), async () => (await import("./types.mjs")).writeTypes());
}
