// From a checkout, after `npm run build`: node examples/node/tasks.mjs
// It uses the same tasks as the CLI. Set OPENMATES_STATE_DIR to an empty folder to keep it apart.
import { hasCode, openClient } from "openmates-tasks";

const client = await openClient();
try {
  const notes = await client.tasks.create({ title: "Write the release notes" });
  const release = await client.tasks.create({ title: "Publish the release", dependsOn: [notes.task_id] });

  await client.tasks.claim(notes.task_id);
  await client.tasks.activity.add(notes.task_id, {
    message: "Here is the draft.",
    attach: [{ name: "notes.md", data: "# What is new\n" }],
  });
  await client.tasks.done(notes.task_id);

  for (const task of (await client.tasks.ready()).tasks) console.log(`Ready: ${task.short_id} ${task.title}`);

  await client.tasks.edit(release.task_id, { priority: "high" });
  await client.tasks.edit(release.task_id, { title: "Ship it", ifVersion: release.version }).catch((error) => {
    if (!hasCode(error, "VERSION_CONFLICT")) throw error;
    console.log(`Refused: ${error.message}`);
  });
} finally {
  await client.close();
}
