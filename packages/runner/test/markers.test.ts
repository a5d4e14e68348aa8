import { expect, test } from "vitest";
import { handoverIn } from "../src/job/markers.ts";
import { isAllowed } from "../src/job/permissions.ts";

test.each([
  ["TASK_COMPLETE", { type: "complete", message: "" }],
  ["It works.\r\n**TASK_COMPLETE**", { type: "complete", message: "It works." }],
  ["It works. TASK_COMPLETE", { type: "complete", message: "It works." }],
  ["BLOCKED: Which one?\n- a\n- b", { type: "blocked", message: "Which one?\n- a\n- b" }],
  ["TASK_COMPLETE\nBLOCKED: Not yet", { type: "blocked", message: "Not yet" }],
])("%j is a handover", (message, handover) => expect(handoverIn(message)).toMatchObject(handover));

test.each([
  "The file says:\n```\nTASK_COMPLETE\n```",
  "````md\n```\nBLOCKED: no\n```\n````",
  "> TASK_COMPLETE",
  "    BLOCKED: indented",
  "I will not print TASK_COMPLETE",
  "TASK_COMPLETED",
])("%j is none", (message) => expect(handoverIn(message)).toBeUndefined());

test("an allowed command takes plain arguments and nothing more", () => {
  for (const command of ["npm ci", "npm ci --omit=dev"]) expect(isAllowed(command, "npm ci")).toBe(true);
  for (const command of [
    "npm cit",
    "npm ci; id",
    "npm ci && id",
    "npm ci $(id)",
    "npm ci\nid",
    "npm ci > f",
    "X=1 npm ci",
  ])
    expect(isAllowed(command, "npm ci"), command).toBe(false);
});
