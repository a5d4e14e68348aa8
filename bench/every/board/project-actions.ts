import { TEXT } from "../scene.ts";
import { type Action, type Actions, choose, click, fill, press, type Step, tick, visit, write } from "./action.ts";
import { moveToProject } from "./task-actions.ts";

const TELL = fill("Message to the agent", TEXT);

function inRun(calls: Action["calls"], ...steps: Step[]): Action {
  return { calls, at: ({ id }) => `task/${id}`, steps: [click(/TASK-\d+\.1/), ...steps] };
}

function inSchedule(calls: Action["calls"], ...steps: Step[]): Action {
  return { calls, at: "automation", steps: ({ id }) => [click(new RegExp(`^${id}\\b`)), ...steps] };
}

const screen = (at: string, calls: Action["calls"], ...steps: Step[]): Action => ({ calls, at, steps });

export const runActions: Actions = {
  "open a run": inRun("runs.show"),
  steer: inRun("runs.steer", TELL, click("Steer now")),
  answer: inRun("runs.answer", click("Yes")),
  snooze: inRun("runs.snooze", click("Snooze for a day")),
  allow: inRun("runs.approve", click("Allow")),
  deny: inRun("runs.deny", click("Deny")),
  "finish a run": inRun("runs.finish", click(/^Finish now/)),
  "stop a run": inRun("runs.stop", click("Stop the run")),
  retry: inRun("runs.retry", click("Retry")),
  "delete a run": inRun("runs.delete", click("Delete the run"), click("Delete")),
  "clear the runs": screen("runs", "runs.clear", click("Clear"), click("Clear")),
  chat: screen(
    "chat",
    "chats.send",
    (page) => page.getByLabel("Record as a task").uncheck(),
    fill("Request", "What is next?"),
    press("Enter"),
  ),
  "list the conversations": { calls: "chats.list", at: "trash", steps: [visit("chat")] },
  "open a conversation": { calls: "chats.show", at: "trash", steps: ({ id }) => [visit(`chat?id=${id}`)] },
  "delete a conversation": {
    calls: "chats.delete",
    at: ({ id }) => `chat?id=${id}`,
    steps: [click("Delete the conversation"), click("Delete")],
  },
};

export const projectActions: Actions = {
  "create a schedule": {
    calls: "schedules.create",
    at: "automation",
    steps: ({ title = "" }) => [click("New schedule"), fill("Each task's title", title), click("Create")],
  },
  "edit a schedule": inSchedule("schedules.edit", click("Edit"), fill("Description", TEXT), click("Save")),
  "run a schedule": inSchedule("schedules.run", click("Run now")),
  "pause a schedule": { calls: "schedules.pause", at: "automation", steps: ({ id }) => [click(`Pause ${id}`)] },
  "resume a schedule": { calls: "schedules.resume", at: "automation", steps: ({ id }) => [click(`Resume ${id}`)] },
  "replace a webhook's secret": inSchedule("schedules.rotate", click("New secret"), click("Replace")),
  "delete a schedule": inSchedule("schedules.delete", click("Delete"), click("Delete")),
  "add a skill": {
    ...screen("automation/skills", "skills.add", click("Add fix-bug")),
    after: (_, { skills }) => skills.delete("fix-bug"),
  },
  "delete a skill": screen("automation/skills", "skills.delete", click(/^tidy/), click("Delete"), click("Delete")),
  "save the limits": screen("automation/agents", "runner.limits", click("Save limits")),
  "turn an agent on": screen("automation/agents", "agents.enable", click("Turn on"), click("Turn on")),
  "turn an agent off": screen("automation/agents", "agents.disable", click("Turn off")),
  "edit the memory": screen("project/memory", "memory.edit", click(/the memory$/), write(TEXT), click("Save")),
  "sync a bridge": {
    ...screen("project/bridges", "bridges.sync", click("Sync eng now")),
    after: (_, { bridges }) => bridges.remove("eng"),
    once: true,
  },
  verify: screen("project/health", "verify", click(/^Verify/)),
  "change a setting": {
    ...screen("project/settings", "projects.settings", tick("Review agents' work")),
    after: (_, { projects }) => projects.settings({ review: true }),
  },
  "change your name": screen("project/members", "rename", click("Change your name"), click("Save")),
  invite: screen("project/members", "projects.invite", click("Invite"), ...choose("Viewer")),
  "withdraw an invitation": {
    ...screen("project/members", "projects.invites", click("Withdraw")),
    shared: true,
    input: (_, { projects }) => projects.invite(),
  },
  "change a role": {
    calls: "projects.role",
    at: "project/members",
    steps: ({ member }) => [click(`Role of ${member}: member`), ...choose("Viewer")],
  },
  "remove a member": {
    calls: "projects.remove",
    at: "project/members",
    steps: ({ member }) => [click(`Remove ${member}`), click("Remove")],
  },
  "remove a device": {
    calls: "devices.remove",
    at: "project/devices",
    steps: ({ name }) => [click(`Remove ${name}`), click("Remove")],
  },
  "move to another project": moveToProject,
  "create a project": {
    calls: "projects.create",
    at: "tasks",
    steps: ({ name = "" }) => [click(/^Project: /), ...choose("New project"), fill("Name", name), click("Create")],
  },
  "pair a device": screen("project/devices", "devices.pair", click("Add a device")),
};

const FOREIGN_TEXT = "offered only for text that another member wrote";
const ON_HOLD = "offered only once a removed device has something on hold";

/** What the board can change that no action here comes to, and why. The SDK's table times each of these calls. */
export const NO_ACTION = {
  "memory.approve": FOREIGN_TEXT,
  "skills.approve": FOREIGN_TEXT,
  "schedules.approve": FOREIGN_TEXT,
  "projects.admit": "offered only once someone has answered an invitation",
  "runner.trust": "offered only once a browser has joined",
  "runner.untrust": "offered only once a browser has joined",
  "projects.upgrade": "offered only for a project from an earlier release",
  "inbox.read": "offered only for what another member has done",
  "inbox.snooze": "offered only for what another member has done",
  "tasks.follow": "offered only on another member's task",
  "projects.join": "done on the guest's board",
  "projects.leave": "done on the guest's board",
  "devices.allow": "offered only once a browser is paired",
  "devices.removed": ON_HOLD,
  "devices.vouch": ON_HOLD,
  "devices.distrust": ON_HOLD,
  "chats.stop": "offered only while a model is answering",
  "tasks.queue": "offered only while the landing queue is paused",
  "tasks.publish": "waits for a push and a forge",
  "tasks.annotate": "offered only on a diff",
  "tasks.preview": "waits for the user's own server",
  "tasks.submit": "offered only for a branch that has moved",
  "tasks.include": "offered only for a run that left a file out",
  "tasks.release": "offered only once a claim has gone quiet",
  "tasks.split": "waits for an agent's proposal",
  sync: "offered only after a queued write was rejected",
};
