// Writes this version's fixture: `node scripts/run-tool.mjs test/stored/generate.ts`. Run it once for each release that
// changes a stored format. The keys in a fixture protect nothing.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { openEmbeddedRelay } from "../../packages/relay/src/embedded.ts";
import { openDevice, SHARED_RELAY } from "./device.ts";

const folder = resolve("test/stored/fixtures", JSON.parse(readFileSync("package.json", "utf8")).version);
// It fails if the folder exists, because a released fixture never changes.
mkdirSync(folder);
const network = { relay: await openEmbeddedRelay(join(folder, SHARED_RELAY)), isDown: false };
const [owner, guest] = [await openDevice(folder, "owner", network), await openDevice(folder, "guest", network)];

await owner.projects.create("team");
for (const project of ["default", "team"]) {
  const { tasks } = owner;
  const details = { description: "Two\nlines, 修复 🚀", labels: ["bug"], priority: "high", due: "2030-03-14" };
  await tasks.create({ project, title: "Fix the login", ...details, criteria: ["It works"] });
  await tasks.create({ project, title: "Release", dependsOn: ["1"] });
  await tasks.create({ project, title: "Write a test", parent: "1" });
  await tasks.create({ project, title: "A mistake" });
  await tasks.delete("4", { project, confirm: true });
  await tasks.done("3", { project });
  await tasks.claim("1", { project });
  await tasks.activity.add("1", { project, message: "The trace", attach: [{ name: "trace.txt", data: "line 1\n" }] });
  await owner.memory.edit({ project, text: "Run the tests first." });
  await owner.schedules.create({ project, title: "Weekly review", cron: "0 9 * * 1", zone: "Europe/Berlin" });
  await owner.schedules.pause("Weekly review", { project });
}

const project = "team";
await owner.relay.use("https://relay.test", { project });
const { code } = await owner.projects.invite({ project });
await guest.projects.join(code);
await owner.projects.members({ project });
await guest.projects.join(code);
await guest.tasks.activity.add("2", { project, message: "Under the first key" });
await owner.projects.remove("guest", { project });
await owner.tasks.activity.add("2", { project, message: "Under the second key" });
const { phrase } = await owner.recovery.create();
await owner.backup(join(folder, "openmates.backup"));
network.isDown = true;
await owner.tasks.create({ project, title: "Still queued" });

await Promise.all([owner.close(), guest.close()]);
await network.relay.close();
rmSync(join(folder, "guest"), { recursive: true });
writeFileSync(join(folder, "phrase.txt"), `${phrase}\n`);
