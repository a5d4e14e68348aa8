import { join } from "node:path";
import { addPage, addScript } from "./bundle-board.mjs";
import { HEAD, makeInstallable } from "./installable.mjs";
import { root } from "./workspace.mjs";

const SOURCE = join(root, "packages", "app", "src");

/** The app's files, by name. Every path in them is relative, so they work under any path of any host. */
export async function bundleApp() {
  const files = new Map();
  const worker = await addScript(
    files,
    { worker: join(SOURCE, "worker", "main.ts") },
    { codeSplitting: { groups: [{ name: "core", tags: ["$initial"] }] } },
  );
  const page = await addScript(
    files,
    { page: join(SOURCE, "page", "main.tsx") },
    { define: { WORKER_FILE: JSON.stringify(`./assets/${worker.fileName}`) } },
  );
  addPage(files, page, { base: "./assets/", styles: [join(SOURCE, "page")], head: HEAD });
  // All in assets/ is named by its content, so a host may let it be cached for good.
  const placed = [...files].map(([name, content]) => [/\.(html|txt)$/.test(name) ? name : `assets/${name}`, content]);
  return makeInstallable(new Map(placed));
}
