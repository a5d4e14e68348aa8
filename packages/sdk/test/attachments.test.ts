import { expect, test } from "vitest";
import { testDevice, testRelay } from "../../../test/support/devices.ts";
import { testTeam } from "../../../test/support/team.ts";
import { randomBytes } from "../src/index.ts";

async function withTask(services = {}) {
  const device = await testDevice(await testRelay(), services);
  await device.client.tasks.create({ title: "Has files" });
  return { ...device, tasks: device.client.tasks };
}

test("bytes, text, a Blob and a stream reach another member, with progress", async () => {
  const progress = [];
  const { alice, bob } = await testTeam(
    { alice: "owner", bob: "viewer" },
    { services: () => ({ onProgress: (step) => progress.push(step) }) },
  );
  await alice.client.tasks.create({ title: "Has files" });
  const big = Buffer.from(randomBytes(2_500_000));
  const data = {
    "big.bin": big,
    "text.txt": "héllo",
    blob: new Blob(["blob"]),
    stream: new Blob(["flow"]).stream(),
    empty: "",
  };
  const attach = Object.entries(data).map(([name, data]) => ({ name, data }));

  const entry = await alice.client.tasks.activity.add("1", { message: "Here", attach });

  expect(entry.attachments.map(({ size }) => size)).toEqual([big.length, 6, 4, 4, 0]);
  expect((await bob.client.tasks.attachments.list("1")).attachments).toEqual(entry.attachments);
  const read = async (name) => Buffer.from(await (await bob.client.tasks.attachments.get("1", name)).bytes());
  expect((await read("big.bin")).equals(big)).toBe(true);
  expect(`${await read("text.txt")}${await read("blob")}${await read("stream")}${await read("empty")}`).toBe(
    "hélloblobflow",
  );
  for (const label of ["Uploading big.bin", "Downloading big.bin"]) {
    expect(progress).toContainEqual({ label, done: big.length, total: big.length });
  }
});

test("a file's key is sealed apart from its comment, with another nonce", async () => {
  const { tasks, session } = await withTask();
  await tasks.activity.add("1", { message: "Here", attach: { name: "a", data: "a" } });

  const project = await session.project();
  const { entries } = await (await project.connect()).transport.pull(project.id, 0);

  const nonces = entries.at(-1).parts.map((part) => Buffer.from(part.subarray(0, 12)).toString("hex"));
  expect(new Set(nonces).size).toBe(2);
});

test("a repeated delivery uploads nothing, and of equal names the newest is meant", async () => {
  const { tasks, network } = await withTask();
  const send = (data, deliveryId) => tasks.activity.add("1", { attach: { name: "log", data }, deliveryId });
  const first = await send("old", "one");
  await send("new", "two");
  const calls = [];
  network.alter = (method, reply) => calls.push(method) && reply;

  expect(await send("old", "one")).toEqual(first);

  expect(calls).not.toContain("putBlob");
  const text = async (options) => String(Buffer.from(await (await tasks.attachments.get("1", "log", options)).bytes()));
  expect([await text({}), await text({ entry: first.entry_id })]).toEqual(["new", "old"]);
});

test("with the relay down it is refused before the stream is touched, and nothing is queued", async () => {
  const { tasks, network } = await withTask();
  const attach = { name: "a", data: new Blob(["kept"]).stream() };
  network.online = false;

  await expect(tasks.activity.add("1", { message: "Here", attach })).rejects.toMatchObject({
    code: "RELAY_UNREACHABLE",
    message: expect.stringContaining("Nothing was changed"),
  });

  network.online = true;
  expect((await tasks.activity.list("1")).entries).toHaveLength(1);
  expect((await tasks.activity.add("1", { attach })).attachments).toMatchObject([{ size: 4 }]);
});

test("deleting the comment erases its file", async () => {
  const { tasks } = await withTask();
  const { entry_id } = await tasks.activity.add("1", { attach: { name: "a", data: "secret" } });
  const file = await tasks.attachments.get("1", "a");

  expect((await tasks.activity.delete("1", entry_id)).attachments).toEqual([]);

  await expect(file.bytes()).rejects.toMatchObject({ code: "NOT_FOUND" });
  await expect(tasks.attachments.get("1", "a")).rejects.toMatchObject({ code: "NOT_FOUND" });
});

test("bad input is refused, and an agent's tool call cannot name a path", async () => {
  const { tasks } = await withTask({ caller: { ai: "codex", certain: true }, files: () => expect.unreachable() });
  const code = (attach) => tasks.activity.add("1", { attach }).catch(({ code }) => code);
  const file = { name: "a", data: "a" };

  expect(await code("/etc/hostname")).toBe("FORBIDDEN");
  expect(await code({ ...file, data: [], size: 2 ** 30 + 1 })).toBe("LIMIT_EXCEEDED");
  for (const bad of [[file, file], { ...file, name: " " }, { ...file, data: 7 }, { ...file, data: ["text"] }, []]) {
    expect(await code(bad)).toBe("USAGE");
  }
  await code(file);
  await expect(tasks.attachments.get("1", "a", { output: "a" })).rejects.toMatchObject({ code: "FORBIDDEN" });
});
