import { openClient } from "../../host/src/index.ts";

const DAY_MS = 86_400_000;
const inDays = (days: number) => new Date(Date.now() + days * DAY_MS).toISOString().slice(0, 10);

const PLAN = `Checkout still posts card details through our own servers. Move it to **hosted fields**, so that no card number reaches us.

## Plan
1. Put the new form behind \`checkout.hosted\`
2. Send 5% of traffic, and compare conversion for a week
3. Remove the old endpoint once TASK-3 is done

> Saved cards must keep working throughout.`;

const FINISHED = [
  "Cache product images at the edge",
  "Fix rounding in partial refunds",
  "Show delivery dates in the basket",
  "Rotate the warehouse API keys",
  "Remove the legacy coupon table",
  "Add alt text to product photos",
  "Speed up the order history query",
];

/** Four weeks of finished work, by a person and by an agent, written with the clock set back. */
async function finishEarlierWork({ env, cwd }, perDay: number[]) {
  let now = 0;
  const options = { env, cwd, now: () => now };
  const [human, agent] = [
    await openClient(options),
    await openClient({ ...options, caller: { ai: "codex", certain: true } }),
  ];
  let number = 0;
  for (const [index, count] of perDay.entries()) {
    now = Date.now() - (perDay.length - 1 - index) * DAY_MS;
    for (let turn = 0; turn < count; turn++, number++) {
      const fields = {
        title: FINISHED[number % FINISHED.length],
        priority: number % 4,
        labels: ["backend", "perf", "bug"][number % 3],
      };
      const { task_id: id } = await human.tasks.create(fields);
      if (number % 5 < 2) await agent.tasks.claim(id).then(() => agent.tasks.submit(id));
      await (number % 5 < 2 ? human.tasks.approve(id) : human.tasks.edit(id, { status: "done", assign: "me" }));
    }
  }
  await Promise.all([human.close(), agent.close()]);
}

/** A shop's project in the middle of a release. */
export async function fillSample(user) {
  const { tasks, projects, memory } = user.client;
  await projects.settings({ name: "Storefront" });
  const add = (title, fields = {}) => tasks.create({ title, ...fields });
  await add("Move checkout to hosted payment fields", {
    description: PLAN,
    status: "in_progress",
    assign: "me",
    priority: "high",
    labels: ["payments"],
    due: inDays(9),
    criteria: ["No card number reaches our servers", "Saved cards keep working", "Conversion holds within 0.5%"],
  });
  await tasks.criteria.check("1", 1);
  await add("Build the hosted card form", { parent: "1", labels: ["frontend"], priority: "high" });
  await add("Migrate saved cards to network tokens", {
    parent: "1",
    dependsOn: "2",
    labels: ["payments"],
    priority: "high",
  });
  await add("Write the threat model for checkout", { parent: "1", status: "done", assign: "me", labels: ["security"] });
  await add("Webhook retries can charge an order twice", { priority: "urgent", labels: ["bug", "payments"] });
  await add("Search ignores accents in product names", { priority: "medium", labels: ["bug", "search"] });
  await add("Send order emails in the buyer's language", { priority: "medium", labels: ["i18n"] });
  await add("Renew the wildcard certificate", { priority: "urgent", labels: ["infra"], due: inDays(-1), assign: "me" });
  await add("Remove the old card endpoint", { dependsOn: ["3", "5"], labels: ["backend"], priority: "medium" });
  await add("Announce the new checkout to merchants", { dependsOn: ["9", "7"], labels: ["docs"], priority: "low" });
  await add("Load-test the basket before the spring sale", {
    dependsOn: "2",
    labels: ["perf"],
    priority: "medium",
    due: inDays(21),
  });
  await add("Upgrade the order database to Postgres 17", { priority: "medium", labels: ["infra"] });
  await add("Keep the basket when a session expires", { priority: "high", labels: ["frontend"] });
  await add("Lazy-load reviews below the fold", { priority: "low", labels: ["perf", "frontend"] });
  for (const [title, labels, priority] of [
    ["Offer gift cards at checkout", ["payments"], 2],
    ["Let buyers follow a parcel from the order page", ["frontend"], 2],
    ["Suggest similar products when one is sold out", ["search"], 1],
    ["Export orders for accountants", ["backend"], 1],
    ["Dark theme for the merchant dashboard", ["design"], 0],
  ]) {
    await add(title, { status: "backlog", labels, priority });
  }
  await tasks.block("12", { reasonText: "Which night suits ten minutes of downtime?", reasonCode: "needs_user_input" });
  await tasks.activity.add("1", {
    message: "The provider's sandbox is ready. Their limits are attached.",
    attach: { name: "rate-limits.csv", data: "endpoint,per_second\ntokens,100\n" },
  });
  for (const [ai, working, submitted] of [
    ["codex", "5", "6"],
    ["claude_code", "2", "13"],
  ]) {
    const agent = await openClient({ env: user.env, cwd: user.cwd, caller: { ai, certain: true } });
    for (const id of [working, submitted]) await agent.tasks.claim(id);
    await agent.tasks.submit(submitted, { message: "Fixed, with a test that failed before." });
    if (ai === "claude_code")
      await agent.tasks.activity.add("1", {
        message: "The form in TASK-2 renders. I am now wiring up `3DS` challenges.",
      });
    await agent.close();
  }
  await memory.edit({
    text: "## Conventions\n- Money is in minor units, never floats\n- Run `npm test` before you submit",
  });
  await finishEarlierWork(user, [1, 2, 1, 0, 0, 2, 3, 1, 2, 2, 0, 0, 3, 2, 4, 3, 2, 0, 1, 3, 5, 4, 3, 4, 1, 0, 4, 3]);
}
