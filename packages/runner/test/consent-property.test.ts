import fc from "fast-check";
import { expect, test } from "vitest";
import { memoryForAgent } from "../../automation/src/memory/document.ts";
import { OpenMatesError } from "../../sdk/src/index.ts";
import { approvePending, automationDevice, automationTeam, consentOn, sendRun } from "./automation-team.ts";

// The oracle knows nothing of authors, versions or hashes. Each word is typed once, so it knows whose each word is,
// and only one device reaches the relay in a step, so it knows who took text away or chose the agent.

/** The runner is on `desk`. `laptop` is its owner's too, `tess` and `phone` are a trusted member's, and `mal` is not trusted. */
const DEVICES = ["desk", "laptop", "tess", "phone", "mal"];
const REMOVERS = { laptop: "desk", phone: "tess" };
const FIELDS = ["description", "criteria", "memory"];
/** What a command may be told when it needs the relay, or others got there first. */
const FAIR_REFUSALS = ["RELAY_UNREACHABLE", "VERSION_CONFLICT", "NOT_FOUND", "FORBIDDEN"];

const wordsIn = (text) => text.match(/w\d+/g) ?? [];
const linesOf = (text) => (text ? text.split("\n") : []);

/** Each gives a field's new lines. */
const EDITS = {
  add: (lines, word) => [...lines, `${word()} ${word()}`],
  fix: (lines, word, pick) =>
    lines.map((line, at) => (at === lines.length - 1 - (pick % lines.length) ? line.replace(/w\d+/, word()) : line)),
  cut: (lines, _word, pick) => lines.filter((_, at) => at !== pick % lines.length),
  clear: () => [],
};

const weighted = (weights) =>
  fc.constantFrom(...Object.entries(weights).flatMap(([name, weight]) => Array(weight).fill(name)));

const step = fc.record({
  device: fc.constantFrom(...DEVICES),
  action: weighted({
    add: 4,
    fix: 5,
    cut: 2,
    clear: 4,
    comment: 1,
    uncomment: 1,
    revert: 1,
    restore: 1,
    assign: 3,
    approve: 2,
    remove: 4,
    vouch: 2,
  }),
  /** A `stale` edit comes from an editor that was opened on an earlier text. An `offline` one is queued. */
  mode: weighted({ online: 3, stale: 1, offline: 2 }),
  /** How many texts back that was. */
  lag: fc.integer({ min: 1, max: 2 }),
  pick: fc.nat(7),
});

const anyone = weighted({ desk: 2, laptop: 2, tess: 1, phone: 1, mal: 4 });

const online = (device, action) => ({ device, action, mode: "online", lag: 1, pick: 0 });

/** Single steps seldom line up like this: one device edits the newest line while another takes text away. */
const race = fc
  .tuple(anyone, fc.constantFrom(...DEVICES), anyone, weighted({ clear: 3, cut: 1 }), fc.boolean())
  .map(([writer, editor, remover, removal, isQueued]) => {
    const edit = { ...online(editor, "fix"), mode: isQueued ? "offline" : "stale" };
    const rest = isQueued ? [edit, online(remover, removal), online(editor, "sync")] : [online(remover, removal), edit];
    return [online(writer, "add"), ...rest];
  });

/** One doubtful text hides any other, so this starts from a clean field, and then decides on the device. */
const lone = fc
  .tuple(
    weighted({ laptop: 1, phone: 1, mal: 1 }),
    weighted({ add: 2, assign: 2, comment: 1 }),
    weighted({ remove: 3, approve: 1 }),
  )
  .map(([device, action, decision]) => [online("desk", "clear"), online(device, action), online(device, decision)]);

const episodes = fc.array(fc.oneof({ weight: 3, arbitrary: fc.tuple(step) }, { weight: 2, arbitrary: race }, lone), {
  minLength: 4,
  maxLength: 9,
});

class Scenario {
  typist = new Map();
  /** Who did each thing that leaves no words, and who has approved it since. */
  deeds = [];
  approvals = [];
  /** The field's texts so far, and the devices that have a clearing of it in their outbox. */
  texts = [];
  clearing = new Set();
  versions = new Map();
  /** Whether anything has happened after which the owner may be asked. */
  doubts = new Set();

  constructor(team, field) {
    this.team = team;
    this.field = field;
  }

  isTrusted = (device) => device !== this.team.mal && (!device.removed || device.vouched);

  async begin() {
    const { team } = this;
    for (const [name, remover] of Object.entries(REMOVERS))
      if (!team[name] || team[name].removed)
        team[name] = await automationDevice(team[remover], `${name}${team.paired++}`);
    const { desk } = team;
    this.id = (await desk.client.tasks.create({ title: "Task" })).task_id;
    await sendRun(desk, desk, this.id);
    if (this.field === "memory") for (const text of ["reset", ""]) await desk.client.memory.edit({ text });
    this.state = await this.read(desk);
    await this.play({ device: "desk", action: "add", mode: "online" });
  }

  async read({ client }) {
    const task = await client.tasks.show(this.id);
    const { entries } = await client.tasks.activity.list(this.id);
    const comments = entries.filter(({ message }) => message);
    const memory = this.field === "memory" ? (await client.memory.show()).memory : undefined;
    if (memory) this.versions.set(memory.text, memory.version);
    const text = memory
      ? memory.text
      : this.field === "criteria"
        ? task.criteria.map(({ text }) => text).join("\n")
        : (task.description ?? "");
    return { text, comments, version: task.version, agent: task.assignee_identity };
  }

  write({ client }, lines, base) {
    const text = lines.join("\n");
    if (this.field === "memory") return client.memory.edit({ text, fromVersion: this.versions.get(base) });
    if (this.field === "criteria") return client.tasks.edit(this.id, { criteria: lines });
    return client.tasks.edit(this.id, { description: text, descriptionBase: base });
  }

  async act(name, { action, mode, pick, lag }) {
    const { team, id } = this;
    const device = team[name];
    const { client } = device;
    const word = () => {
      const typed = `w${team.words++}`;
      this.typist.set(typed, device);
      return typed;
    };
    const seen = await this.read(device);
    if (action in EDITS) {
      const base = mode === "stale" && this.field !== "criteria" ? this.texts.at(-1 - lag) : undefined;
      const lines = EDITS[action](linesOf(base ?? seen.text), word, pick);
      await this.write(device, lines, base);
      if (lines.length === 0) this.clearing.add(device);
    } else if (action === "revert") {
      // Typing an old text again makes its words one's own too, so only the stranger does it.
      if (name === "mal") await this.write(device, linesOf(this.texts[pick % this.texts.length]));
    } else if (action === "comment") await client.tasks.activity.add(id, { message: word() });
    else if (action === "uncomment") {
      const comment = seen.comments[pick % seen.comments.length];
      if (comment) await client.tasks.activity.delete(id, comment.entry_id);
    } else if (action === "restore") {
      this.doubts.add("restore");
      await client.tasks.restore(id, { toVersion: 1 + (pick % seen.version) });
    } else if (action === "assign") await client.tasks.edit(id, { assign: pick % 2 ? "command" : "gemini" });
  }

  /** The steps in which someone decides rather than writes. */
  async decide(name, action) {
    const { team, id } = this;
    const target = ["desk", "laptop"].includes(name) ? "laptop" : "phone";
    if (action === "approve" && ["desk", "laptop"].includes(name) && team[name].network.online) {
      const texts = (await approvePending(team[name], team.desk, id)).map(({ text }) => text);
      const { memory } = await team.desk.client.memory.show();
      this.approvals.push({ by: team[name], texts });
      for (const deed of this.deeds) if (!deed.inMemory) deed.approvers.push(team[name]);
      expect((await consentOn(team.desk, id)).pending).toEqual([]);
      if (name !== "desk" || this.field !== "memory") return;
      await team.desk.client.memory.approve(memory.hash);
      this.approvals.push({ by: team.desk, texts: [memory.text] });
      for (const deed of this.deeds) deed.approvers.push(team.desk);
      expect(await memoryForAgent(await team.desk.session.project())).toBe(memory.text);
    } else if (action === "remove" && !team[target].removed) {
      await this.online(team[REMOVERS[target]]);
      await team[REMOVERS[target]].client.devices.remove(team[target].session.device.id);
      team[target].removed = true;
      this.doubts.add("removal");
    } else if (action === "vouch" && team[target].removed) {
      const voucher = name === "mal" ? team.mal : team[REMOVERS[target]];
      await this.online(voucher);
      await voucher.client.devices.vouch(team[target].session.device.id);
      team[target].vouched ||= voucher !== team.mal;
    }
  }

  /** Lets a device's outbox land, and notes what changed as that device's doing. */
  async online(device) {
    device.network.online = true;
    await device.client.sync();
    const [before, after] = [this.state, await this.read(device)];
    const lost = wordsIn(before.text).filter((word) => !wordsIn(after.text).includes(word));
    const did = (what, inMemory = false) => this.deeds.push({ what, by: device, approvers: [], inMemory });
    if (this.clearing.delete(device)) this.deeds = this.deeds.filter(({ what }) => what !== "cut");
    if (lost.length > 0) did("cut", this.field === "memory");
    for (const { message } of before.comments) {
      const isGone = !after.comments.some((comment) => comment.message === message);
      if (isGone && this.typist.get(message) !== device && this.isTrusted(this.typist.get(message))) did("uncomment");
    }
    if (after.agent !== before.agent) {
      this.deeds = this.deeds.filter(({ what }) => what !== "assign");
      if (after.agent) did("assign");
    }
    if (after.text !== before.text) this.texts.push(after.text);
    this.state = after;
  }

  async play({ device: name, ...step }) {
    const device = this.team[name];
    if (device.removed) return;
    if (name === "mal") this.doubts.add("stranger");
    // The runner's own computer stays online, since the oracle looks through it.
    const offline = step.mode === "offline" && name !== "desk" && this.field !== "memory";
    if (!offline || device.network.online) await this.online(device);
    device.network.online = !offline;
    const decides = ["approve", "remove", "vouch"].includes(step.action);
    if (decides) await this.decide(name, step.action);
    else
      await this.act(name, step).catch((error) =>
        expect(FAIR_REFUSALS, error.message).toContain(error instanceof OpenMatesError && error.code),
      );
    if (!offline) await this.online(device);
    await this.check(decides ? undefined : device);
  }

  async check(actor) {
    const { desk, outcomes } = this.team;
    const { allowed, pending } = await consentOn(desk, this.id);
    const memory = this.field === "memory" ? await memoryForAgent(await desk.session.project()) : "";
    const given = [...allowed.filter(({ kind }) => kind !== "removal").map(({ text }) => text), memory];
    for (const text of given) {
      const isApproved = this.approvals.some(({ by, texts }) => this.isTrusted(by) && texts.includes(text));
      const strange = wordsIn(text).filter((word) => this.typist.has(word) && !this.isTrusted(this.typist.get(word)));
      expect(isApproved ? [] : strange, `"${text}" reaches an agent`).toEqual([]);
    }
    // A memory that waits gives way to an older one, which can read the same only if it is empty or a repeat.
    const isNewest = !!memory && this.texts.indexOf(memory) === this.texts.length - 1;
    if (actor === this.team.mal) expect(memory, "a stranger changes what agents are told").toBe(this.told);
    this.told = memory;
    for (const { what, by, approvers, inMemory } of this.deeds) {
      const takesEffect = inMemory ? isNewest : pending.length === 0;
      if (takesEffect) expect([by, ...approvers].some(this.isTrusted), `an unapproved ${what} takes effect`).toBe(true);
    }
    const waits = pending.length > 0 || (this.field === "memory" && memory !== this.state.text);
    if (this.doubts.size === 0) expect(waits, "trusted text waits").toBe(false);
    outcomes[waits ? "waits" : "runs"]++;
  }

  async end() {
    for (const name of DEVICES) {
      if (this.team[name].removed) continue;
      await this.online(this.team[name]);
      await this.check();
    }
  }
}

test.each(FIELDS)(
  "whatever members and devices do to the %s, all that reaches an agent has a trusted author or was approved",
  { timeout: 300_000 },
  async (field) => {
    const { desk, tess, mal } = await automationTeam({ desk: "owner", tess: "member", mal: "owner" });
    await desk.client.runner.trust("tess");
    const team = { desk, tess, mal, paired: 0, words: 0, outcomes: { runs: 0, waits: 0 } };
    const property = fc.asyncProperty(episodes, async (steps) => {
      const scenario = new Scenario(team, field);
      await scenario.begin();
      try {
        for (const next of steps.flat()) await scenario.play(next);
        await scenario.end();
      } finally {
        for (const name of DEVICES) team[name].network.online = true;
      }
    });
    const { CONSENT_SEED = 1, CONSENT_RUNS = 25 } = process.env;
    await fc.assert(property, {
      seed: Number(CONSENT_SEED),
      numRuns: Number(CONSENT_RUNS),
      unbiased: true,
      endOnFailure: true,
    });
    expect(Math.min(team.outcomes.runs, team.outcomes.waits)).toBeGreaterThan(20);
  },
);
