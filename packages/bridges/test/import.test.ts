import { expect, test } from "vitest";
import { newUser } from "../../../test/support/cli.ts";
import { openClient, openSession } from "../../host/src/index.ts";
import { beads, comments, everything, link, newBoard, saved, seconds } from "./support.ts";

const created_at = "2026-01-05T10:00:07Z";
const note = (text) => ({ author: "kim", text, created_at });

test("the source's id names the task, and its authors are facts, not actors", async () => {
  const board = await newBoard();
  await board.import(
    beads({
      id: "ENG-123",
      title: "A",
      created_by: "kim",
      assignee: "Codex",
      created_at,
      size: 3,
      comments: [note("Hi"), note("Hi")],
    }),
  );
  expect(await board.show("eng-123")).toMatchObject({
    assignee_type: "unassigned",
    imported: {
      source: "beads",
      id: "ENG-123",
      author: "kim",
      assignee: "Codex",
      created_at: seconds(created_at),
      extras: { size: 3 },
    },
  });
  const entries = await comments(board, "ENG-123");
  expect(entries.map((entry) => entry.imported)).toEqual(
    Array(2).fill({ author: "kim", created_at: seconds(created_at) }),
  );
  expect(entries[0].actor_display_name).not.toBe("kim");
});

test("an id like our own numbers never hides one of them", async () => {
  const board = await newBoard();
  await board.create({ title: "Ours" });
  await board.import(saved("issues.json", '[{"number":1,"title":"Theirs"}]'));
  const titles = await Promise.all(["1", "TASK-1", "#1", "github:1"].map(async (id) => (await board.show(id)).title));
  expect(titles).toEqual(["Ours", "Ours", "Theirs", "Theirs"]);
});

test("a dry run and a bad last record write nothing", async () => {
  const board = await newBoard();
  expect(await board.import(beads({ id: "a", title: "A" }), { dryRun: true })).toMatchObject({ created: 1 });
  await expect(board.import(beads({ id: "a", title: "A" }, { id: "b" }))).rejects.toThrow("line 2");
  expect(await everything(board)).toEqual([]);
});

test("a newer file brings its changes, and undoes nothing done here", async () => {
  const board = await newBoard();
  const first = {
    id: "a",
    title: "A",
    status: "open",
    priority: 2,
    created_at,
    updated_at: created_at,
    comments: [note("One"), note("Two")],
  };
  const old = beads(first, { id: "b", title: "B" });
  await board.import(old);
  await board.edit("a", { title: "Ours" });
  await board.done("a");
  await board.activity.delete("a", (await comments(board, "a"))[0].entry_id);
  await board.delete("b", { confirm: true });

  const second = {
    ...first,
    title: "Theirs",
    priority: 0,
    updated_at: "2026-02-01T00:00:00Z",
    comments: [...first.comments, note("Three")],
  };
  const newer = beads(second, { id: "b", title: "B" }, { id: "c", title: "C" });
  const result = await board.import(newer);
  expect(result).toMatchObject({ created: 1, updated: 1, unchanged: 1 });
  expect(result.warnings).toEqual([
    expect.stringContaining("TASK-1 (title, status)"),
    expect.stringContaining("deleted here: b"),
  ]);
  for (const file of [newer, old]) expect(await board.import(file)).toMatchObject({ created: 0, updated: 0 });
  expect(await everything(board)).toMatchObject([{ title: "Ours", status: "done", priority: 4 }, { title: "C" }]);
  expect((await comments(board, "a")).map(({ message }) => message)).toEqual(["Two", "Three"]);
});

test("an older file with no times does not take back a newer one", async () => {
  const board = await newBoard();
  const [old, newer] = ["Open", "Done"].map((status) => saved("t.csv", `Title,Status\nA,${status}`));
  for (const file of [old, newer, old]) await board.import(file);
  expect(await everything(board)).toMatchObject([{ status: "done" }]);
});

test.for([
  ["numbered rows", "ID,Title\n1,Set up\n2,Parser\n3,Docs", "ID,Title\n1,Set up\n2,Logo\n3,Shop"],
  ["rows with no ids", "Title\nBuy milk\nParser\nDocs", "Title\nBuy milk\nLogo\nShop"],
  [
    "other creation times",
    "ID,Title,Created\n1,A,2020-01-01\n2,B,2020-01-01\n3,C,2020-01-01",
    "ID,Title,Created\n1,A,2026-01-01\n2,B,2026-01-01\n3,C,2026-01-01",
  ],
])("unrelated files stay apart: %s", async ([, ...tables]) => {
  const board = await newBoard();
  const files = tables.map((table) => saved("tasks.csv", table));
  for (const file of files) expect(await board.import(file)).toMatchObject({ created: 3, updated: 0 });
  for (const file of files) expect(await board.import(file)).toMatchObject({ created: 0, unchanged: 3 });
});

test("a renamed task is recognised by its neighbours, or by a name for the source", async () => {
  const board = await newBoard();
  await board.import(saved("a.csv", "ID,Title\n1,A\n2,B\n3,C"));
  expect(await board.import(saved("b.csv", "ID,Title\n3,C\n1,Renamed\n2,B\n4,D"))).toMatchObject({
    created: 1,
    updated: 1,
  });
  await board.import(saved("a.csv", "ID,Title\nx,Before"), { source: "shop" });
  expect(await board.import(saved("a.csv", "ID,Title\nx,After"), { source: "shop" })).toMatchObject({
    created: 0,
    updated: 1,
  });
});

test("a cycle with a link made here costs the source's link, each time", async () => {
  const board = await newBoard();
  await board.import(beads({ id: "a", title: "A" }, { id: "b", title: "B" }));
  await board.edit("a", { dependsOn: "b" });
  const closing = beads(
    { id: "c", title: "C" },
    { id: "a", title: "A" },
    { id: "b", title: "B", dependencies: [link("blocks", "a")] },
  );
  const warnings = ["Links to a dependency that would close a cycle are kept as text: b → a."];
  expect(await board.import(closing)).toMatchObject({ created: 1, warnings: expect.arrayContaining(warnings) });
  expect(await board.import(closing)).toMatchObject({ created: 0, updated: 0 });
  const [a, b] = [await board.show("a"), await board.show("b")];
  expect([a.depends_on, b.depends_on]).toEqual([[b.task_id], []]);
  expect(b.imported.extras).toEqual({ "dependency in a cycle": ["a"] });

  await board.edit("b", { parent: "c" });
  const looping = beads({ id: "b", title: "B" }, { id: "c", title: "C", dependencies: [link("parent-child", "b")] });
  await board.import(looping);
  expect(await board.show("c")).toMatchObject({
    parent_id: null,
    imported: { extras: { "parent in a cycle": ["b"] } },
  });
});

test("an interrupted import resumes, and two at once double nothing", async () => {
  const stop = new AbortController();
  const board = await newBoard({ onProgress: ({ label }) => label === "Importing" && stop.abort() });
  const issues = Array.from({ length: 400 }, (_, at) => ({
    id: `n${at}`,
    title: `T${at}`,
    comments: [note("One"), note("Two")],
    dependencies: at ? [] : [link("blocks", "n399")],
  }));
  const file = beads(...issues);
  await expect(board.import(file, { signal: stop.signal })).rejects.toThrow();
  expect(await everything(board)).toHaveLength(333);

  await Promise.all([board.import(file), board.import(file)]);
  const { tasks } = JSON.parse((await board.export()).text);
  expect(tasks.map((task) => [task.title, task.activity.length])).toEqual(issues.map(({ title }) => [title, 3]));
  expect(tasks[0].depends_on).toEqual([tasks[399].task_id]);
});

test("more text than one request holds is split", async () => {
  const board = await newBoard();
  const description = "é".repeat(2 ** 19);
  await board.import(beads(...Array.from({ length: 17 }, (_, at) => ({ id: `n${at}`, title: "T", description }))));
  expect((await board.show("n16")).description === description).toBe(true);
});

test("everything that an import writes is sealed with its origin", async () => {
  const { env } = newUser();
  const client = await openClient({ env });
  await client.tasks.import(beads({ id: "a", title: "A", created_at }));
  await client.tasks.import(beads({ id: "a", title: "B", created_at, comments: [note("Hi")] }));
  const { task_id } = await client.tasks.show("a");
  await client.close();
  const session = await openSession({ env });
  const origins = [];
  await (await session.project()).read(async (view) => {
    for await (const event of view.log.eventsAndComments(task_id)) {
      origins.push(((await view.open(event, "note")) ?? (await view.open(event, "comment"))).origin);
    }
  });
  await session.close();
  expect(origins).toEqual(["import", "import", "import"]);
});

test.for(["tasks.csv", `Tasks ${"ab".repeat(16)}_all.csv`])("a row of totals in %s is no task", async (name) => {
  const board = await newBoard();
  const { warnings } = await board.import(saved(name, "Name,Status,Hours\nTotal,Done,2\nPaint,,3.5\nTotal:,,5.5\n"));
  expect((await everything(board)).map(({ title }) => title)).toEqual(["Total", "Paint"]);
  expect(warnings).toEqual([expect.stringMatching(/totals.*row 4/)]);
});

test.for([undefined, "shop"])("a table that gains ids doubles nothing, with the source %s", async (source) => {
  const board = await newBoard();
  const bring = (text) => board.import(saved("tasks.csv", text), { source });
  await bring("Name,Status\nCut,todo\nGlue,todo\nGlue,todo");
  const withIds = "Name,Status,Item ID\nCut,done,a\nGlue,todo,b\nGlue,doing,c\nPaint,todo,d";
  expect(await bring(withIds)).toMatchObject({ created: 1, updated: 3 });
  expect(await bring(withIds.replace("Paint", "Dye"))).toMatchObject({ created: 0, updated: 1, unchanged: 3 });
  expect((await everything(board)).map(({ title, status }) => `${title} ${status}`)).toEqual([
    "Cut done",
    "Glue todo",
    "Glue in_progress",
    "Dye todo",
  ]);
  expect(await board.import(saved("other.csv", "ID,Name\nx,Cut\ny,Sew\nz,Iron"))).toMatchObject({ created: 3 });
});
