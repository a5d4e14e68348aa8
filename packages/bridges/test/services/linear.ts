import { createHmac, randomUUID } from "node:crypto";
import { buildSchema, GraphQLError, graphql, parse } from "graphql";
import { LINEAR_SCHEMA } from "./linear-schema.ts";
import {
  type Call,
  type Card,
  type Edit,
  type Json,
  PEOPLE,
  type Reply,
  reformat,
  STATUSES,
  Tracker,
} from "./tracker.ts";

const schema = buildSchema(LINEAR_SCHEMA);
const TYPES = ["backlog", "unstarted", "started", "started", "completed", "canceled"];
const STATES = STATUSES.map((name, position) => ({ id: randomUUID(), name, type: TYPES[position], position }));
const PRIORITIES = ["", "Urgent", "High", "Medium", "Low"];
const MOST_COMPLEXITY = 10_000;
/** Changes this soon after its creation are in no issue's history. */
const CREATION_MS = 180_000;

const iso = (time: number | null) => (time === null ? null : new Date(time).toISOString());
const stateNamed = (name: string | undefined) => STATES.find((state) => state.name === name);

function invalid(message: string): never {
  throw new GraphQLError(message, { extensions: { type: "invalid input", code: "INPUT_ERROR", userError: true } });
}

function connection<Node>(nodes: Node[], { first = 50, after }: Json, shape = (node: Node): unknown => node) {
  if (first > 250) invalid("first must not be greater than 250");
  const end = Number(after ?? 0) + first;
  const pageInfo = { hasNextPage: end < nodes.length, endCursor: String(end) };
  return { nodes: nodes.slice(end - first, end).map(shape), pageInfo };
}

/** A tenth of a point for a property and one for an object, times the size of each page around it. */
function complexity({ selectionSet, arguments: given = [] }: Json): number {
  if (!selectionSet) return 0.1;
  const size = Number(given.find(({ name }: Json) => name.value === "first")?.value.value ?? 1);
  return selectionSet.selections.reduce(
    (sum: number, field: Json) => sum + complexity(field) * (field.name.value === "nodes" ? size : 1),
    1,
  );
}

const isId = (id: string, test: Json): boolean => test.in?.includes(id) ?? test.eq === id;
const isSince = (time: number | null, test: Json): boolean => time !== null && time >= Date.parse(test.gte);

function matches(card: Card, filter: Json = {}): boolean {
  const tests: Record<string, (test: Json) => boolean> = {
    and: (all) => all.every((one: Json) => matches(card, one)),
    or: (all) => all.some((one: Json) => matches(card, one)),
    id: (test) => isId(card.id, test),
    team: (test) => isId(card.source, test.id),
    updatedAt: (test) => isSince(card.updatedAt, test),
    archivedAt: (test) => isSince(card.archivedAt, test),
    comments: (test) => card.comments.some(({ at }) => isSince(at, test.some.createdAt)),
  };
  return Object.entries(filter).every(([name, test]) => tests[name]?.(test));
}

export class FakeLinear extends Tracker {
  readonly service = "linear";
  /** The points that all queries have cost. */
  complexity = 0;
  readonly labels = new Map<string, string>();

  identifier({ source, number }: Card): string {
    return `${source === this.sources.ENG ? "ENG" : "OPS"}-${number}`;
  }

  /** Linear's own status for a rate limit is 400. */
  rateLimited(seconds: number): Reply {
    const errors = [{ message: "Rate limit exceeded", extensions: { code: "RATELIMITED" } }];
    return { status: 400, body: { errors }, headers: { "retry-after": String(seconds) } };
  }

  refusal(message: string): Reply {
    return { status: 400, body: { errors: [{ message, extensions: { type: "invalid input" } }] } };
  }

  /** Delivers a webhook to a port on loopback, and returns the status. */
  async deliver(port: number, secret: string, type: string, data: object, webhookTimestamp = Date.now()) {
    const body = JSON.stringify({ action: "update", type, data, webhookTimestamp, webhookId: randomUUID() });
    const headers = { "linear-signature": createHmac("sha256", secret).update(body).digest("hex") };
    return (await fetch(`http://127.0.0.1:${port}`, { method: "POST", body, headers })).status;
  }

  protected isWrite({ body }: Pick<Call, "body">): boolean {
    return body.query?.startsWith("mutation");
  }

  protected async answer({ headers, body }: Call): Promise<Reply> {
    if (headers.authorization !== this.token) {
      const extensions = { type: "authentication error", code: "AUTHENTICATION_ERROR" };
      return { status: 401, body: { errors: [{ message: "Authentication required, not authenticated", extensions }] } };
    }
    const cost = Math.ceil(complexity(parse(body.query).definitions[0]));
    if (cost > MOST_COMPLEXITY) return this.refusal(`Query too complex: ${cost}`);
    this.complexity += cost;
    const result = await graphql({ schema, source: body.query, variableValues: body.variables, rootValue: this.#root });
    return { status: result.data === undefined ? 400 : 200, body: result };
  }

  #labelId(name: string): string {
    if (!this.labels.has(name)) this.labels.set(name, randomUUID());
    return this.labels.get(name) as string;
  }

  #card(id: string): Card {
    return this.cards.get(id) ?? invalid("Entity not found: Issue");
  }

  #teams() {
    return Object.entries(this.shared ? this.sources : {}).map(([key, id]) => ({
      id,
      key,
      name: `Team ${key}`,
      states: (paging: Json) => connection(STATES, paging),
    }));
  }

  #issue = (card: Card) => ({
    ...card,
    identifier: this.identifier(card),
    url: `${this.url}/issue/${this.identifier(card)}`,
    description: card.description || null,
    priority: PRIORITIES.indexOf(card.priority),
    dueDate: card.due,
    createdAt: iso(card.createdAt),
    updatedAt: iso(card.updatedAt),
    archivedAt: iso(card.archivedAt),
    labelIds: [...card.labels, ...(card.step?.split(",") ?? [])].map((name) => this.#labelId(name)),
    state: stateNamed(card.status),
    attachments: (paging: Json) => connection(card.pullRequest ? [{ url: card.pullRequest }] : [], paging),
    history: (paging: Json) =>
      connection(
        card.history.filter(({ at }) => at - card.createdAt >= CREATION_MS).reverse(),
        paging,
        ({ at, by, edit }) => ({
          createdAt: iso(at),
          actorId: by.id,
          botActor: by.botActor,
          toTitle: edit.title,
          toStateId: stateNamed(edit.status)?.id,
          updatedDescription: edit.description !== undefined,
          descriptionUpdatedBy: edit.description === undefined ? null : [by],
          addedLabelIds: edit.labels?.map((name) => this.#labelId(name)),
        }),
      ),
  });

  #update(card: Card, input: Json): void {
    const edit: Edit = {};
    if ("title" in input) edit.title = input.title;
    if ("description" in input) edit.description = reformat(input.description);
    if ("priority" in input) edit.priority = PRIORITIES[input.priority] ?? invalid("priority must be from 0 to 4");
    if ("dueDate" in input) edit.due = input.dueDate;
    if ("stateId" in input)
      edit.status = (STATES.find(({ id }) => id === input.stateId) ?? invalid("No such state")).name;
    if (input.addedLabelIds || input.removedLabelIds) {
      const had = card.step?.split(",") ?? [];
      const kept = [...this.labels].filter(
        ([name, id]) =>
          input.addedLabelIds?.includes(id) || (had.includes(name) && !input.removedLabelIds?.includes(id)),
      );
      card.labels = card.labels.filter((name) => !input.removedLabelIds?.includes(this.labels.get(name)));
      edit.step = kept.map(([name]) => name).join() || null;
    }
    this.edit(card, edit, PEOPLE.bridge);
  }

  #root: Record<string, (given: Json) => unknown> = {
    team: ({ id }) => this.#teams().find((team) => team.id === id) ?? invalid("Entity not found: Team"),
    teams: (paging) => connection(this.#teams(), paging),
    users: (paging) => connection(Object.values(PEOPLE), paging),
    issue: ({ id }) => this.#issue(this.#card(id)),
    issueLabels: (paging) => connection([...this.labels], paging, ([name, id]) => ({ id, name })),
    issues: ({ filter, includeArchived, ...paging }) => {
      const found = [...this.cards.values()].filter(
        (card) => (includeArchived || !card.archivedAt) && matches(card, filter),
      );
      return connection(this.shared ? found.reverse() : [], paging, this.#issue);
    },
    comments: ({ filter, ...paging }) => {
      const comments = [...this.cards.values()]
        .filter((card) => isId(card.id, filter.issue.id))
        .flatMap((card) =>
          card.comments.map(({ id, text, by, at }) => ({
            id,
            body: text,
            user: by,
            createdAt: iso(at),
            issueId: card.id,
          })),
        );
      return connection(comments.reverse(), paging);
    },
    issueCreate: ({ input: { id, teamId, title } }) => {
      if (this.cards.has(id)) invalid("conflict on insert of Issue");
      return {
        success: true,
        issue: this.#issue(this.add({ id, title, source: teamId, status: "Backlog" }, PEOPLE.bridge)),
      };
    },
    issueUpdate: ({ id, input }) => {
      this.#update(this.#card(id), input);
      return { success: true, issue: this.#issue(this.#card(id)) };
    },
    issueLabelCreate: ({ input: { name } }) => {
      if (this.labels.has(name)) invalid("duplicate label name");
      return { success: true, issueLabel: { id: this.#labelId(name), name } };
    },
    commentCreate: ({ input: { id, issueId, body } }) => {
      const card = this.#card(issueId);
      if (card.comments.some((comment) => comment.id === id)) invalid("conflict on insert of Comment");
      this.say(card, reformat(body), PEOPLE.bridge, id);
      return { success: true };
    },
    attachmentCreate: ({ input: { issueId, url } }) => {
      this.#card(issueId).pullRequest = url;
      return { success: true };
    },
  };
}
