import { describe, expect, test } from "vitest";
import { readSettings } from "../../runner/src/computer/settings.ts";
import { consentFor } from "../../runner/src/consent/consent.ts";
import { resolveTask } from "../../sdk/src/index.ts";
import { addBridge, bridged, SERVICES } from "./bridged.ts";
import { FakeLinear } from "./services/linear.ts";
import { FakeNotion } from "./services/notion.ts";
import { PEOPLE } from "./services/tracker.ts";

/** The kinds of text that this computer's runner would hold back. */
async function heldBack({ session, sync }, id) {
  await sync();
  const project = await session.project();
  const trust = (await readSettings(session)).projects[project.id]?.trust;
  const { pending } = await project.read(async (view) =>
    consentFor(view, await resolveTask(view, id), undefined, trust),
  );
  return pending.map(({ kind }) => kind);
}

describe.each(SERVICES)("%s", (_, Remote) => {
  test("bridged text waits for approval until that bridge is trusted", async () => {
    const board = await bridged(new Remote());
    const { remote, client } = board;
    await addBridge(client, remote, { source: "OPS" });
    remote.say(remote.add({ title: "One", description: "Do it" }), "Now");
    const everything = ["request", "title", "description", "comment"];
    await client.bridges.trust("ops");
    expect(await heldBack(board, "ENG-1")).toEqual(everything);
    await client.bridges.trust("eng");
    expect(await heldBack(board, "ENG-1")).toEqual([]);
    await client.bridges.remove("eng");
    expect(await heldBack(board, "ENG-1")).toEqual(everything);
    expect((await client.bridges.list()).bridges).toMatchObject([{ name: "ops", trusted: { all: true } }]);
  });

  test("trust in one author covers nobody else's edit, comment or move", async () => {
    const board = await bridged(new Remote());
    const { remote, client } = board;
    await client.bridges.trust("eng", { author: "Planner@example.com" });
    const card = remote.add({ title: "One", description: "Do it" });
    remote.say(card, "Now");
    expect(await heldBack(board, "ENG-1")).toEqual([]);
    remote.edit(card, { title: "Renamed" });
    expect(await heldBack(board, "ENG-1")).toEqual([]);
    remote.edit(card, { description: "Do this too" }, PEOPLE.guest);
    remote.say(card, "And this", PEOPLE.guest);
    expect(await heldBack(board, "ENG-1")).toEqual(["description", "comment"]);

    remote.edit(remote.add({ title: "Two", status: "Backlog" }), { status: "Todo" }, PEOPLE.guest);
    expect(await heldBack(board, "ENG-2")).toContain("request");
    remote.edit(remote.add({ title: "Three", status: "Backlog" }, PEOPLE.guest), { status: "Todo" });
    expect(await heldBack(board, "ENG-3")).toContain("title");
  });
});

test("showing a step does not hide who has just moved a Notion page", async () => {
  const board = await bridged(new FakeNotion());
  const { remote, client, tasks } = board;
  await client.bridges.trust("eng", { author: "Planner" });
  const card = remote.add({ title: "One" });
  await board.sync();
  await tasks.edit("ENG-1", { status: "failed" });
  await board.sync();
  remote.edit(card, { status: "Backlog" });
  remote.intercept = ({ url }) => {
    if (url.pathname.endsWith("comments")) remote.edit(card, { status: "Todo" });
  };
  await board.sync();
  remote.intercept = undefined;
  expect(await heldBack(board, "ENG-1")).toEqual([]);
  expect(card.step).toBeNull();
});

test("an edit that Linear's history does not yet show is nobody's that is trusted", async () => {
  const board = await bridged(new FakeLinear());
  await board.client.bridges.trust("eng", { author: "Planner" });
  const card = board.remote.add({ title: "One" });
  expect(await heldBack(board, "ENG-1")).toEqual([]);
  board.remote.edit(card, { description: "Unsigned" }, PEOPLE.guest);
  card.history.length = 0;
  expect(await heldBack(board, "ENG-1")).toEqual(["description"]);
});
