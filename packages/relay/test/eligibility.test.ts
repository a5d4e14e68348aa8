import { expect, test } from "vitest";
import { DATABASES, failure, openRelay } from "./setups.ts";

const NOT_ELIGIBLE = { code: "TASK_EXTERNAL_AI_NOT_ELIGIBLE" };
const CODEX = { assignee: { ai: "codex" } };

test("the relay refuses a hand-made assignment by an account with no grant, and an AI's approval", async () => {
  const { author } = await openRelay(await DATABASES[0].fresh());
  const owner = await author().found();
  const member = await owner.admit(author());
  const task = await owner.create();
  const update = { type: "task.update", task, base: 1 };
  expect(await failure(owner.commit({ ...owner.creation(), ...CODEX, actor: "codex" }))).toMatchObject(NOT_ELIGIBLE);
  expect(await failure(owner.commit({ ...update, ...CODEX }))).toMatchObject(NOT_ELIGIBLE);

  await owner.commit({ type: "grant.add", ai: "codex" }, { ...owner.creation(), ...CODEX, actor: "codex" });
  expect(await failure(member.commit({ ...update, ...CODEX }))).toMatchObject(NOT_ELIGIBLE);
  await owner.commit({ ...update, ...CODEX, status: "awaiting_approval" });
  const approval = { ...update, base: 2, status: "done", action: "approve", actor: "codex" };
  expect(await failure(owner.commit(approval))).toMatchObject({ code: "FORBIDDEN" });
});
