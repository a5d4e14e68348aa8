import { type Code, encodeCode, receiptFor, ticketOf, tokenSeed } from "../../packages/sdk/src/codes/code.ts";
import { Device } from "../../packages/sdk/src/replica/device.ts";
import { accountId, certifyDevice, type DeviceProof, encodeEntry, toHex } from "../../test/support/sdk.ts";
import { type Case, COMMENT, fixedKey, OTHER, PROJECT, refused, TASK, TIME, type Vectors } from "./cases.ts";
import { alice, bob, carol, epochKey, LogWriter, type Sealed, type Writing } from "./log-writer.ts";

const phone = new Device(fixedKey("phone"));
const stranger = new Device(fixedKey("stranger"));
const account = accountId(alice.id);

/** Alice's certificate for her phone, and then any that the phone has made. */
async function phoneProof(next?: Device): Promise<DeviceProof> {
  const chain = [certifyDevice(alice.signer(), account, phone.id, true)];
  if (next) chain.push(certifyDevice(phone.signer(), account, next.id));
  return { ...(await (next ?? phone).prove(alice.id)), first: alice.id, chain };
}

export async function proofs2(): Promise<Vectors> {
  const proof = await phoneProof();
  const valid = { name: "a browser", proof, result: { account, device: phone.id } };
  const changes = {
    "a browser that drops its mark": { proof: { ...proof, chain: proof.chain.map(({ browser, ...link }) => link) } },
    "a device that a browser has certified": { proof: await phoneProof(stranger) },
  };
  return { cases: [valid, ...refused(valid, changes)] };
}

export function codes2(): Vectors {
  const [secret, plain] = ["link", "code"].map((name) => toHex(fixedKey(name).subarray(0, 16))) as [string, string];
  const ticket = ticketOf({ secret: plain, log: PROJECT });
  const cases = (["invitation", "pairing"] as const).map((kind) => {
    const first = kind === "pairing" ? alice.id : undefined;
    const head = { seq: 258, hash: OTHER };
    const code: Code = { kind, secret, log: PROJECT, head, first, ticket, url: "https://relay.example.com" };
    const derived = { receipt: receiptFor(code, phone.id), tokenSeed: toHex(tokenSeed(code)) };
    return { name: `${kind} link`, kind, code: encodeCode(code), device: phone.id, result: { ...code, ...derived } };
  });
  const [valid] = cases as [(typeof cases)[number]];
  const changes = {
    "cut short": { code: valid.code.slice(0, -4) },
    "under the plain prefix": { code: valid.code.replace("oml1_", "omi1_") },
  };
  return { cases: [...cases, ...refused(valid, changes)] };
}

/** Alice, the owner, pairs a phone. Carol joins by a link. Bob is a token. */
export async function browserLogs(): Promise<Vectors> {
  const log = new LogWriter();
  const others: Case[] = [];
  const asAlice = { commit: { account } };
  function refuse(fault: string, name: string, author: Device, changes: Sealed[], writing?: Writing): void {
    const next = toHex(encodeEntry(log.next(author, changes, writing)));
    others.push({ name, fault, keep: log.entries.length, next, result: null });
  }
  const deny = (name: string, ...changes: Sealed[]): void =>
    refuse("browser", `a browser ${name}`, phone, changes, asAlice);
  const byPhone = (...changes: Sealed[]): unknown => log.entries.push(log.next(phone, changes, asAlice));
  const admit = (device: Device, role: string): Sealed => [{ type: "member.add", account: accountId(device.id), role }];
  const contents = { card: { title: "Prepare the release" }, comment: { message: "On it." }, record: { name: "Mine" } };
  const put = (kind: string, id: string): Sealed =>
    log.content({ type: "record.put", kind, id, base: 0 }, { record: contents.record });

  log.append(alice, [[{ type: "log.found", kind: "project", proof: await alice.prove() }]]);
  log.epoch = 1;
  log.append(alice, [await log.startEpoch(1, [alice])]);
  const pairing = await log.addDevice(phone, { proof: await phoneProof() });
  const joining = [admit(carol, "member"), await log.addDevice(carol, { browser: true })];
  refuse("version", "a browser's certificate before the raise", alice, [pairing]);
  refuse("version", "a mark before the raise", alice, joining);
  log.append(alice, [[{ type: "log.rules", version: 2 }]]);
  log.append(alice, [pairing]);
  log.append(alice, joining);
  const expires = TIME + 1000;
  refuse("rule", "a token that is a browser", alice, [
    admit(bob, "agent"),
    await log.addDevice(bob, { expires, browser: true }),
  ]);
  log.append(alice, [admit(bob, "agent"), await log.addDevice(bob, { expires })]);
  log.append(
    carol,
    [
      log.content({ type: "task.create", task: TASK, status: "todo", assignee: null }, { card: contents.card }),
      log.content({ type: "comment.add", task: TASK, comment: COMMENT }, { comment: contents.comment }),
    ],
    [{ change: 0, task: TASK, from: null, to: "todo" }],
  );
  log.append(alice, [put("run", "first")]);

  deny("changes the policy", [{ type: "log.policy", review: false }]);
  deny("raises the rules", [{ type: "log.rules", version: 3 }]);
  deny("moves the log", [{ type: "log.move" }]);
  deny("repairs the log", [{ type: "log.repair", first: log.head, last: log.head, devices: [] }]);
  deny("admits a member", admit(stranger, "member"));
  deny("changes a role", [{ type: "member.role", account: accountId(carol.id), role: "owner" }]);
  deny("removes a member", [{ type: "member.remove", account: accountId(carol.id) }]);
  deny("removes a computer", [{ type: "device.remove", device: alice.id }]);
  deny("adds a grant", [{ type: "grant.add", ai: "codex" }]);
  deny("erases a task", [{ type: "task.delete", task: TASK, base: 1 }]);
  deny("deletes another's comment", [{ type: "comment.delete", task: TASK, comment: COMMENT }]);
  deny("erases a run", [{ type: "record.delete", kind: "run", id: "first", base: 1 }]);
  for (const kind of ["settings", "vouch", "successor"]) deny(`writes a ${kind} record`, put(kind, "project"));
  refuse("rule", "an owner's browser renames another member", phone, [put("profile", accountId(carol.id))], asAlice);
  refuse(
    "browser",
    "a browser removes a token by its own clock",
    carol,
    [[{ type: "member.remove", account: accountId(bob.id) }]],
    { commit: { time: expires } },
  );
  const certified = { ...(await stranger.prove(carol.id)), first: carol.id };
  certified.chain = [certifyDevice(carol.signer(), accountId(carol.id), stranger.id)];
  refuse("browser", "a browser adds a device", carol, [await log.addDevice(stranger, { proof: certified })]);
  refuse("rule", "the last computer leaves the project to a browser", alice, [
    [{ type: "device.remove", device: alice.id }],
  ]);

  const pushOff = (id: string): Sealed => [{ type: "record.delete", kind: "web-push", id, base: 1 }];
  deny("turns on push for another device", put("web-push", carol.id));
  refuse("push", "an owner turns on push for another device", alice, [put("web-push", carol.id)]);
  log.append(alice, [[{ type: "member.role", account: accountId(carol.id), role: "viewer" }]]);
  refuse("rule", "a viewer writes another kind of record", carol, [put("view", carol.id)]);
  log.append(carol, [put("web-push", carol.id)]);
  deny("turns off push for another device", pushOff(carol.id));
  refuse("push", "an owner turns off push for another device", alice, [pushOff(carol.id)]);
  log.append(carol, [pushOff(carol.id)]);

  byPhone([{ type: "task.trash", task: TASK, base: 1 }], put("view", "mine"));
  byPhone([{ type: "device.remove", device: phone.id }]);
  log.epoch = 2;
  log.append(carol, [await log.startEpoch(2, [alice, carol, bob])]);
  log.append(carol, [[{ type: "member.remove", account: accountId(carol.id) }]]);
  log.epoch = 3;
  log.append(alice, [await log.startEpoch(3, [alice, bob]), admit(carol, "owner"), await log.addDevice(carol)]);
  refuse("browser", "a browser that was admitted again with no mark", carol, [[{ type: "log.policy", review: false }]]);

  const result = { head: log.head, contents: [...Object.values(contents), contents.record] };
  return {
    project: log.project,
    seed: toHex(fixedKey("alice")),
    epochKey: toHex(epochKey(3)),
    entries: log.entries.map((entry) => toHex(encodeEntry(entry))),
    rows: log.rows(),
    cases: [{ name: "the whole log", keep: log.entries.length, result }, ...others],
  };
}
