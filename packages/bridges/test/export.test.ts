import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { newUser } from "../../../test/support/cli.ts";
import { testDevice, testRelay } from "../../../test/support/devices.ts";
import { force } from "../../../test/support/team.ts";
import { cardSchema, fail } from "../../sdk/src/index.ts";
import { exportTasks } from "../src/export/export-tasks.ts";
import { importTasks } from "../src/import/import-tasks.ts";
import { beads, comments, everything, newBoard, saved } from "./support.ts";

const exported = async (board) => saved("board.json", (await board.export()).text);
const content = ({ version, created_at, updated_at, ...task }) => task;

test("a JSON export gives the same board again, also at second hand", async () => {
  const board = await newBoard();
  await board.create({
    title: " Cafe\u0301 \u001b[2J",
    description: "a\r\n  b\n",
    labels: ["x, y"],
    priority: "urgent",
    due: "2027-03-14",
    assign: "user",
    criteria: ["Works"],
  });
  await board.create({ title: "Child", parent: "1", due: 1_800_000_000, startAt: 1_790_000_000, autoClaim: true });
  await board.create({ title: "Next", dependsOn: "2", assign: "openmates" });
  await board.block("3", { reasonText: "Keys", reasonCode: "missing_credentials" });
  for (const message of ["Same", "Same"]) await board.activity.add("1", { message });
  await board.activity.edit("1", (await board.activity.add("1", { message: "Old" })).entry_id, { message: "New" });
  await board.import(beads({ id: "bd-1", title: "Far", created_by: "kim", size: 3 }));

  let source = board;
  for (const copy of [await newBoard(), await newBoard()]) {
    expect(await copy.import(await exported(source))).toMatchObject({ created: 4, warnings: [] });
    expect((await everything(copy)).map(content)).toEqual((await everything(board)).map(content));
    expect(await comments(copy, "1")).toMatchObject(
      (await comments(board, "1")).map(({ entry_id, message, created_at, edited_at, actor_display_name }) => ({
        entry_id,
        message,
        ...(message === "New" && { edited_at }),
        imported: { author: actor_display_name, created_at },
      })),
    );
    expect((await copy.show("bd-1")).imported).toEqual((await board.show("bd-1")).imported);
    expect((await copy.show("1")).imported.created_at).toBe((await board.show("1")).created_at);
    source = copy;
  }
});

test("attachments travel in a JSON export, once", async () => {
  const [board, copy] = [await newBoard(), await newBoard()];
  const data = Uint8Array.from({ length: 70_000 }, (_, at) => at);
  await board.create({ title: "A" });
  await board.activity.add("1", { message: "Log", attach: [{ name: "run.bin", data }] });
  const file = await exported(board);
  for (const _ of [1, 2]) await copy.import(file);
  expect((await copy.attachments.list("1")).attachments).toHaveLength(1);
  expect(Buffer.from(await (await copy.attachments.get("1", "run.bin")).bytes()).equals(data)).toBe(true);
});

test.for(["json", "csv"])("an older %s export, imported twice, leaves a finished task done", async (format) => {
  const board = await newBoard();
  await board.create({ title: "A" });
  await board.activity.add("1", { message: "Once" });
  const file = saved(`board.${format}`, (await board.export({ format })).text);
  await board.done("1");
  for (const _ of [1, 2]) {
    expect(await board.import(file)).toMatchObject({
      created: 0,
      updated: 0,
      unchanged: 1,
      warnings: [expect.stringMatching(/Skipped.*TASK-1 \(status\)/)],
    });
  }
  expect(await everything(board)).toMatchObject([{ status: "done" }]);
  expect(await comments(board, "1")).toHaveLength(1);
});

test.for(["codex", "opencode"])("an imported %s assignee and link are shown, and grant nothing", async (provider) => {
  const board = await newBoard();
  const task_id = crypto.randomUUID();
  const external_chat = { provider, id: crypto.randomUUID(), title: null };
  const task = {
    task_id,
    title: "A",
    status: "todo",
    assignee_type: "external_ai",
    assignee_identity: provider,
    external_chat,
  };
  await board.import(saved("board.json", JSON.stringify({ format: "openmates", tasks: [task] })));
  expect(await board.show("1")).toMatchObject(task);
  await expect(board.create({ title: "B", assign: "codex" })).rejects.toMatchObject({
    code: "TASK_EXTERNAL_AI_NOT_ELIGIBLE",
  });
  await expect(board.activity.add("1", { message: "Hi", asAssignee: true })).rejects.toMatchObject({
    code: "FORBIDDEN",
  });
  expect(await board.edit("1", { assign: "unassigned" })).toMatchObject({ assignee_identity: null });
});

test("no CSV cell is a formula, and the titles come back as they were", async () => {
  const titles = ["=1+1", "+49", "-x", "@SUM(A1)", "＝1", 'a;=1,"b"'];
  const board = await newBoard();
  for (const title of titles) await board.create({ title, description: " \n=2", labels: ["=3"] });
  const { text } = await board.export({ format: "csv" });
  expect(
    parse(text, { bom: true })
      .flat()
      .filter((cell) => /^\s*[=+\-@＝]/.test(cell)),
  ).toEqual([]);
  const copy = await newBoard();
  await copy.import(saved("board.csv", text));
  expect((await everything(copy)).map(({ title }) => title)).toEqual(titles);
});

test("in Markdown, a task's text stays text", async () => {
  const board = await newBoard();
  await board.create({ title: "<img src=x>\n# Two", description: "```\n## TASK-9 Fake" });
  expect((await board.export({ format: "markdown" })).text).toBe(
    "# default\n\n## TASK-1 \\<img src=x\\> \\# Two\n\n- Status: todo\n\n````markdown\n```\n## TASK-9 Fake\n````\n",
  );
});

test("the command line pipes an export into an import, and writes a private file", async () => {
  const [from, to] = [newUser(), newUser()];
  await from.text(["tasks", "create", "Carry me"]);
  const input = await from.text(["tasks", "export"]);
  expect(await to.json(["tasks", "import", "-"], { input })).toMatchObject({
    created: 1,
    updated: 0,
    unchanged: 0,
    warnings: [],
  });
  await to.text(["tasks", "export", "--output", "board.csv"]);
  expect(readFileSync(join(to.cwd, "board.csv"), "utf8")).toContain('"TASK-1","Carry me"');
  if (process.platform !== "win32") expect(statSync(join(to.cwd, "board.csv")).mode & 0o777).toBe(0o600);
});

test("every field of a card travels to a distant relay, but for those that tie it to a run", async () => {
  const [source, target] = [await testDevice(await testRelay()), await testDevice(await testRelay())];
  const [task, parent, other] = await Promise.all(
    ["A", "B", "C"].map(async (title) => (await source.client.tasks.create({ title })).task_id),
  );
  const travels = {
    ...{ title: "All", labels: ["x"], priority: 2, due: "2027-03-14", startAt: 1_790_000_000, autoClaim: true },
    ...{ parent, dependsOn: [other], discoveredFrom: other, criteria: [{ text: "Works", done: true }] },
    ...{ position: "a5", sortDue: 0, aliases: ["ENG-1"], branch: "eng-1", importedAi: "opencode" },
    link: { provider: "codex", id: "thread", title: null, imported: true },
    blocked: { code: "other", text: "Why" },
    pullRequestUrl: "https://example.com/pull/1",
    gitBranch: "fix-login",
    estimate: 0.5,
  };
  const stays = {
    milestone: other,
    carriedFrom: [other],
    claimThread: "thread",
    ran: true,
    merge: "unmerged",
    reviewer: "a".repeat(64),
  };
  expect(Object.keys({ ...travels, ...stays }).sort()).toEqual(Object.keys(cardSchema().shape).sort());
  await force(source, [
    { type: "edit", task, status: "blocked", set: { ...travels, ...stays } },
    { type: "comment", task, comment: other, actor: "codex", content: { message: "Done", thread: "thread" } },
  ]);

  const file = saved(
    "board.json",
    (await exportTasks({}, { project: async () => await source.session.project() })).text,
  );
  // A reply that is lost doubles nothing.
  const project = await target.session.project();
  let pushes = 0;
  target.network.alter = (method, reply) =>
    method === "push" && ++pushes === 1 ? fail("RELAY_UNREACHABLE", "The reply was lost.") : reply;
  expect(await importTasks(async () => project, file, {})).toMatchObject({ created: 3, warnings: [] });

  const [{ card }] = await project.read((view) => view.index.tasks([task]));
  expect(card).toEqual(travels);
  expect((await target.client.tasks.show(task)).imported.extras.merge_status).toBe("unmerged");
  expect(await comments(target.client.tasks, task)).toMatchObject([
    { actor_type: "user", thread_id: null, imported: { author: "Codex (for Tester)", thread_id: "thread" } },
  ]);
});

test.for(["json", "csv", "markdown"])(
  "a long %s export comes in pieces, and passes over deleted tasks",
  async (format) => {
    const board = await newBoard();
    const issue = (_, n) => ({ id: `x-${n}`, title: `Task ${n + 1}.`, dependencies: n ? [] : [lastOne] });
    const lastOne = { type: "blocks", depends_on_id: "x-249" };
    await board.import(beads(...Array.from({ length: 250 }, issue)));
    await board.delete(
      Array.from({ length: 120 }, (_, n) => String(n + 91)),
      { confirm: true },
    );

    const pieces = [];
    const streamed = await board.export({ format, onText: (piece) => pieces.push(piece) });

    const { text } = await board.export({ format });
    expect(streamed).toMatchObject({ exported: 130, text: null });
    expect(pieces.length).toBeGreaterThan(2);
    expect(pieces.join("")).toBe(text);
    const numbers = [...text.matchAll(/Task (\d+)\./g)].map(([, number]) => Number(number));
    expect(numbers).toEqual(Array.from({ length: 130 }, (_, n) => (n < 90 ? n + 1 : n + 121)));
    expect(text.split("TASK-250")).toHaveLength(3);
  },
);
