import type { LinearDocument } from "@linear/sdk";
import { fail, type Status } from "@openmates/sdk";
import { ticketName } from "../tracker/identifier.ts";
import type {
  Adapter,
  Column,
  FullTicket,
  Person,
  ServiceAccess,
  Source,
  Step,
  Ticket,
  TicketChange,
  TicketComment,
} from "../tracker/service.ts";
import { LinearApi } from "./api.ts";
import {
  type Authorship,
  type Comment,
  type HistoryEntry,
  type Issue,
  type Label,
  PAGE,
  type State,
} from "./queries.ts";

const STEP_PREFIX = "Agent: ";
/** Linear counts from urgent down, and this turns either scale into the other. */
const flipPriority = (priority: number): number => priority && 5 - priority;

const KINDS: Record<string, Status> = {
  unstarted: "todo",
  started: "in_progress",
  completed: "done",
  canceled: "cancelled",
  duplicate: "cancelled",
};

const columnOf = ({ id, name, type }: State): Column => ({ id, name, kind: KINDS[type] ?? "backlog" });
const byCreation = (a: { createdAt: string }, b: { createdAt: string }) => a.createdAt.localeCompare(b.createdAt);

/** Linear's dates have no time, so an instant becomes its day on this computer. */
function dayOf(due: string | number | null | undefined): string | null | undefined {
  return typeof due === "number" ? new Date(due * 1000).toLocaleDateString("sv") : due;
}

/** An integration may post a stranger's words under the name of whoever installed it. */
function personBehind(id: string | null | undefined, ...others: unknown[]): string | null {
  return others.some(Boolean) ? null : (id ?? null);
}

function commentOf({ id, body, createdAt, user, externalUser, botActor }: Comment): TicketComment {
  const name = (user ?? externalUser ?? botActor)?.name ?? null;
  const author = { id: personBehind(user?.id, externalUser, botActor), name };
  return { id, text: body, author, createdAt: Date.parse(createdAt) };
}

export class LinearAdapter implements Adapter {
  readonly batch = PAGE;
  readonly missesComments = false;
  readonly sweep = { seconds: 600, tickets: PAGE };
  readonly #api: LinearApi;
  readonly #team: string;
  #labels = new Map<string, Label | null>();
  readonly #stepLabels = new WeakMap<Ticket, string[]>();

  constructor(connection: ServiceAccess, signal?: AbortSignal) {
    this.#api = new LinearApi(connection, signal);
    this.#team = connection.source;
  }

  now(): number {
    return this.#api.requests.answeredAt;
  }

  async find(typed: string | undefined): Promise<Source> {
    const teams = await this.#api.all<{ id: string; key: string; name: string }>("teams");
    const [team, other] = teams.filter(
      ({ id, key, name }) =>
        !typed || [id, key, name].some((text) => text.toLowerCase() === typed.trim().toLowerCase()),
    );
    if (!team || other) {
      const known = teams.map(({ key, name }) => `${key} (${name})`).join(", ") || "none";
      fail(other ? "USAGE" : "NOT_FOUND", `Name one team by its key. This token reaches: ${known}.`);
    }
    type States = { team: { states: { nodes: (State & { position: number })[] } } };
    const states = (await this.#api.call<States>("states", { team: team.id })).team.states.nodes;
    return {
      ...team,
      columns: states.sort((a, b) => a.position - b.position).map(columnOf),
      fields: ["title", "description", "priority", "due"],
      layout: {},
      notes: [`The team gets a few labels that start with "${STEP_PREFIX.trim()}".`],
    };
  }

  people(): Promise<Person[]> {
    return this.#api.all("people");
  }

  async changes(since: number | undefined): Promise<{ tickets: Ticket[]; asOf: number }> {
    const gte = since === undefined ? undefined : new Date(since).toISOString();
    // Neither a comment nor archiving is sure to change an issue's own time.
    const or = [{ updatedAt: { gte } }, { archivedAt: { gte } }, { comments: { some: { createdAt: { gte } } } }];
    let asOf = 0;
    const tickets = await this.#issues(gte ? { or } : {}, () => {
      asOf ||= this.now();
    });
    return { tickets, asOf };
  }

  tickets(ids: string[]): Promise<Ticket[]> {
    return this.#issues({ id: { in: ids } });
  }

  async marked(mark: string): Promise<Ticket | undefined> {
    return (await this.tickets([mark]))[0];
  }

  async complete(tickets: Ticket[]): Promise<FullTicket[]> {
    if (tickets.length === 0) return [];
    const id = { in: tickets.map((ticket) => ticket.id) };
    const comments = (await this.#api.all<Comment>("comments", { filter: { issue: { id } } })).sort(byCreation);
    const authorships = await this.#api.all<Authorship>("authors", { filter: { id } });
    const full: FullTicket[] = [];
    for (const ticket of tickets) {
      const own = comments.filter(({ issueId }) => issueId === ticket.id).map(commentOf);
      full.push({
        ...ticket,
        comments: own,
        ...(await this.#authors(authorships.find((one) => one.id === ticket.id))),
      });
    }
    return full;
  }

  async create(mark: string, title: string): Promise<Ticket> {
    const input: LinearDocument.IssueCreateInput = { id: mark, teamId: this.#team, title };
    return this.#ticketOf(
      (await this.#api.call<{ result: { issue: Issue } }>("createIssue", { input }, false)).result.issue,
    );
  }

  update(ticket: Ticket, { title, description, priority, due, column }: TicketChange): Promise<Ticket> {
    return this.#update(ticket, {
      title,
      description,
      priority: priority && flipPriority(priority),
      dueDate: dayOf(due),
      stateId: column,
    });
  }

  /** Each label stays in the team, so only the phase is shown. */
  stepText({ phase }: Step): string {
    return STEP_PREFIX + phase;
  }

  async showStep(ticket: Ticket, text: string | null): Promise<void> {
    const label = text === null ? undefined : await this.#labelNamed(text);
    const removedLabelIds = (this.#stepLabels.get(ticket) ?? []).filter((id) => id !== label?.id);
    await this.#update(ticket, { addedLabelIds: label && [label.id], removedLabelIds });
  }

  async linkPullRequest(ticket: Ticket, url: string): Promise<void> {
    // A second attachment with the same address replaces the first.
    const input: LinearDocument.AttachmentCreateInput = { issueId: ticket.id, url, title: "Pull request" };
    await this.#api.call("attach", { input });
  }

  async comment(ticket: Ticket, id: string, body: string): Promise<void> {
    const input: LinearDocument.CommentCreateInput = { id, issueId: ticket.id, body };
    await this.#api.call("createComment", { input }, false);
  }

  async #update({ id }: Ticket, input: LinearDocument.IssueUpdateInput): Promise<Ticket> {
    return this.#ticketOf(
      (await this.#api.call<{ result: { issue: Issue } }>("updateIssue", { id, input })).result.issue,
    );
  }

  async #issues(wanted: LinearDocument.IssueFilter, onPage?: () => void): Promise<Ticket[]> {
    const filter: LinearDocument.IssueFilter = { and: [{ team: { id: { eq: this.#team } } }, wanted] };
    const issues = await this.#api.all<Issue>("issues", { team: this.#team, filter }, onPage);
    const unknown = issues.flatMap(({ labelIds }) => labelIds).filter((id) => !this.#labels.has(id));
    if (unknown.length > 0) await this.#loadLabels();
    for (const id of unknown) this.#labels.set(id, this.#labels.get(id) ?? null);
    return issues.map((issue) => this.#ticketOf(issue));
  }

  #isStep = (id: string): boolean => this.#labels.get(id)?.name.startsWith(STEP_PREFIX) ?? false;

  #ticketOf(issue: Issue): Ticket {
    const { id, url, title, labelIds } = issue;
    const names = (ids: string[]): string[] => ids.flatMap((label) => this.#labels.get(label)?.name ?? []).sort();
    const ticket: Ticket = {
      id,
      url,
      mark: id,
      identifier: ticketName("linear", issue.identifier),
      createdAt: Date.parse(issue.createdAt),
      updatedAt: Date.parse(issue.updatedAt),
      column: columnOf(issue.state),
      fields: {
        title,
        description: issue.description ?? "",
        priority: flipPriority(issue.priority),
        due: issue.dueDate,
      },
      labels: names(labelIds.filter((label) => !this.#isStep(label))),
      step: names(labelIds.filter(this.#isStep)).join() || null,
      archived: issue.archivedAt !== null,
    };
    this.#stepLabels.set(ticket, labelIds.filter(this.#isStep));
    return ticket;
  }

  async #authors(authorship: Authorship | undefined): Promise<Pick<FullTicket, "writers" | "movers" | "accountedAt">> {
    let history = authorship?.history;
    if (history?.pageInfo.hasNextPage)
      ({ history } = (await this.#api.call<{ issue: Authorship }>("history", { id: authorship?.id })).issue);
    if (!history || history.pageInfo.hasNextPage) return { writers: [null], movers: [null] };
    const { botActor, externalUserCreator, asksExternalUserRequester } = authorship ?? {};
    const creator = personBehind(authorship?.creator?.id, botActor, externalUserCreator, asksExternalUserRequester);
    const actorOf = (entry: HistoryEntry): string | null => personBehind(entry.actorId, entry.botActor);
    const writersOf = (entry: HistoryEntry): (string | null)[] => [
      ...(entry.descriptionUpdatedBy ?? []).map(({ id }) => id),
      ...(entry.toTitle || entry.updatedDescription || entry.addedLabelIds?.some((id) => !this.#isStep(id))
        ? [actorOf(entry)]
        : []),
    ];
    const move = history.nodes.sort(byCreation).findLast(({ toStateId }) => toStateId);
    const edit = history.nodes.findLast((entry) => writersOf(entry).length > 0);
    return {
      writers: [creator, ...history.nodes.flatMap(writersOf)],
      movers: [move ? actorOf(move) : creator],
      accountedAt: edit ? Date.parse(edit.createdAt) : 0,
    };
  }

  async #loadLabels(): Promise<void> {
    this.#labels = new Map((await this.#api.all<Label>("labels")).map((label) => [label.id, label]));
  }

  async #labelNamed(name: string): Promise<Label> {
    const known = (): Label | null | undefined =>
      [...this.#labels.values()].find(
        (label) => label?.name === name && !label.archivedAt && (label.team?.id ?? this.#team) === this.#team,
      );
    if (!known()) await this.#loadLabels();
    const input: LinearDocument.IssueLabelCreateInput = { name, teamId: this.#team };
    const label =
      known() ??
      (await this.#api.call<{ result: { issueLabel: Label } }>("createLabel", { input }, false)).result.issueLabel;
    this.#labels.set(label.id, label);
    return label;
  }
}
