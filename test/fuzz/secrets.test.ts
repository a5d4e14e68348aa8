import { expect, test } from "vitest";
import { fromHex, hashFields } from "../../packages/crypto/src/index.ts";
import { backUp, restoreBackup } from "../../packages/sdk/src/account/backup.ts";
import { openFrames, sealFrames } from "../../packages/sdk/src/account/backup-file.ts";
import { phraseSeed } from "../../packages/sdk/src/account/phrase.ts";
import { decodeCode } from "../../packages/sdk/src/codes/code.ts";
import { Device } from "../../packages/sdk/src/replica/device.ts";
import { testDevice, testRelay } from "../support/devices.ts";
import { testTeam, titles } from "../support/team.ts";
import { fuzz } from "./mutate.ts";

/** A code's check is no secret, so anyone can make a damaged one that passes it. */
function withGoodCheck(kind, code, alter) {
  const body = alter(Buffer.from(code.slice(5), "base64url").subarray(0, -4));
  const check = fromHex(hashFields("code check", kind, body)).subarray(0, 4);
  return code.slice(0, 5) + Buffer.concat([body, check]).toString("base64url");
}

// Whatever address a code names, a test device reaches only the relay in this process.
test.for([
  ["invitation", async ({ projects }) => (await projects.invite()).code],
  ["pairing", async ({ devices }) => (await devices.pair()).code],
  ["token", async ({ tokens }) => (await tokens.create({ name: "ci" })).token],
])("a damaged %s code is taken or refused", async ([kind, issue]) => {
  const { relay, alice } = await testTeam({ alice: "owner" });
  const code = await issue(alice.client);
  expect(withGoodCheck(kind, code, (body) => body)).toBe(code);
  const make = (mutate) => (mutate.below(3) ? withGoodCheck(kind, code, mutate.bytes) : mutate.text(code));
  const { refused } = await fuzz(500, make, (typed) => {
    const { secret, log, head } = decodeCode(kind, typed);
    expect([secret.length, log.length, head.hash.length, Number.isInteger(head.seq)]).toEqual([32, 64, 64, true]);
  });
  expect(refused).toBeGreaterThan(100);
  await fuzz(25, make, async (typed) => {
    const { client } = await testDevice(relay, kind === "token" ? { token: typed } : {});
    await { invitation: client.projects.join, pairing: client.login, token: () => client.whoami() }[kind](typed);
  });
});

test("a damaged backup or phrase is refused, also where the damage is under the seal", async () => {
  const { client, session } = await testDevice(await testRelay());
  await client.tasks.create({ title: "Kept" });
  await client.tasks.activity.add("1", { message: "A file", attach: [{ name: "a.txt", data: Buffer.from("a") }] });
  const { phrase } = await client.recovery.create();
  const collect = async (chunks) => {
    const all = [];
    for await (const chunk of chunks) all.push(chunk);
    return Buffer.concat(all);
  };
  let good = Buffer.alloc(0);
  await backUp(session, async (bytes) => {
    good = await collect(bytes);
  });
  const restore = async (bytes) => {
    const device = await testDevice(await testRelay());
    await restoreBackup(device.session, phrase, [bytes], { deviceName: "new" });
    return device;
  };
  expect(await titles(await restore(good))).toEqual(["Kept"]);

  const paper = new Device(phraseSeed(phrase));
  const [next, frames] = [await openFrames(paper.wrapSeed(), [good]), []];
  for (let frame = await next(); frame[0].type !== "end"; frame = await next()) frames.push(frame);
  const wrapKey = fromHex((await paper.prove()).wrapKey);
  const make = (mutate) => {
    const at = mutate.below(frames.length);
    const [header, payloads] = frames[at];
    const instead = mutate.pick([[], [[mutate.json(header), payloads]], [[header, payloads.map(mutate.bytes)]]]);
    return mutate.below(3) ? collect(sealFrames([wrapKey], frames.toSpliced(at, 1, ...instead))) : mutate.bytes(good);
  };
  expect((await fuzz(30, make, restore)).refused).toBeGreaterThan(15);
  expect((await fuzz(300, (mutate) => mutate.text(phrase), phraseSeed)).refused).toBeGreaterThan(150);
});
