import { join } from "node:path";
import { addPage, addScript } from "./bundle-board.mjs";
import { HEAD, makeInstallable } from "./installable.mjs";
import { root } from "./workspace.mjs";

const SOURCE = join(root, "packages", "app", "src");

/** What the first screens call. The SDK would load it in some forty pieces, each found only once another has run. */
const EVERYDAY = [
  /packages.(browser|web).src/,
  /sdk.src.(live|inbox|people.removed-devices|team.members|upkeep.sync-report|writes.offline)/,
  /sdk.src.(project.(drafts|across-projects|phrase-offer)|tasks.(views|search|graph))/,
  /automation.src.inbox.list/,
];

/** The app's files, by name. Every path in them is relative, so they work under any path of any host. */
export async function bundleApp() {
  const files = new Map();
  const worker = await addScript(
    files,
    { worker: join(SOURCE, "worker", "main.ts") },
    { codeSplitting: { groups: [{ name: "everyday", test: (id) => EVERYDAY.some((path) => path.test(id)) }] } },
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
