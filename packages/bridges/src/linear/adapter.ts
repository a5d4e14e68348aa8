import type { LinearDocument } from "@linear/sdk";
import { fail } from "@openmates/sdk";
import {
  type Adapter,
  type FullTicket,
  isCalled,
  type Person,
  PHASES,
  type Source,
  type Step,
  type Ticket,
  type TicketChange,
  ticketName,
} from "../tracker/service.ts";
import { LinearApi } from "./api.ts";
import { type Authors, authorsOf, byCreation, columnOf, commentOf, dayOf, flipPriority } from "./issues.ts";
import { type Authorship, type Comment, type Issue, type Label, PAGE, type State } from "./queries.ts";

type IssueResult = { result: { issue: Issue } };

const STEP_PREFIX = "Agent: ";
/** A team may have labels of its own with the same start. */
const STEP_LABELS = PHASES.map((phase) => STEP_PREFIX + phase);

export class LinearAdapter extends LinearApi implements Adapter {
  readonly batch = PAGE;
  readonly missesComments = false;
  readonly hidesResolved = false;
  readonly sweep = { seconds: 600, tickets: PAGE };
  #labels = new Map<string, Label | null>();
  readonly #stepLabels = new WeakMap<Ticket, string[]>();

  async find(typed: string | undefined): Promise<Source> {
    const teams = await this.all<{ id: string; key: string; name: string }>("teams");
    const [team, other] = teams.filter(
      ({ id, key, name }) =>
        !typed || [id, key, name].some((text) => text.toLowerCase() === typed.trim().toLowerCase()),
    );
    if (!team || other) {
      const known = teams.map(({ key, name }) => `${key} (${name})`).join(", ") || "none";
      fail(other ? "USAGE" : "NOT_FOUND", `Name one team by its key. This token reaches: ${known}.`);
    }
    type States = { team: { states: { nodes: (State & { position: number })[] } } };
    const states = (await this.call<States>("states", { team: team.id })).team.states.nodes;
    return {
      ...team,
      columns: states.sort((a, b) => a.position - b.position).map(columnOf),
      fields: ["title", "description", "priority", "due"],
      layout: {},
      notes: [`The team gets a few labels that start with "${STEP_PREFIX.trim()}".`],
    };
  }

  async people(typed: string): Promise<Person[]> {
    return (await this.all<Person>("people")).filter((person) => isCalled(person, typed));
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
    const comments = (await this.all<Comment>("comments", { filter: { issue: { id } } })).sort(byCreation);
    const authorships = await this.all<Authorship>("authors", { filter: { id } });
    const full: FullTicket[] = [];
    for (const ticket of tickets) {
      const own = comments.filter(({ issueId }) => issueId === ticket.id).map(commentOf);
      const authorship = authorships.find((one) => one.id === ticket.id);
      full.push({ ...ticket, comments: own, ...(await this.#authors(ticket, authorship)) });
    }
    return full;
  }

  async create(mark: string, title: string): Promise<Ticket> {
    const input: LinearDocument.IssueCreateInput = { id: mark, teamId: this.access.source, title };
    const { result } = await this.call<IssueResult>("createIssue", { input }, false);
    return this.#ticketOf(result.issue);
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
    // A second attachment with the same address would replace the first, which the forge's integration may have made.
    type Attached = { issue: { attachments: { nodes: { url: string }[] } } };
    const { issue } = await this.call<Attached>("attachments", { id: ticket.id });
    if (issue.attachments.nodes.some((attachment) => attachment.url === url)) return;
    const input: LinearDocument.AttachmentCreateInput = { issueId: ticket.id, url, title: "Pull request" };
    await this.call("attach", { input });
  }

  async comment(ticket: Ticket, id: string, body: string): Promise<void> {
    const input: LinearDocument.CommentCreateInput = { id, issueId: ticket.id, body };
    await this.call("createComment", { input }, false);
  }

  async #update({ id }: Ticket, input: LinearDocument.IssueUpdateInput): Promise<Ticket> {
    return this.#ticketOf((await this.call<IssueResult>("updateIssue", { id, input })).result.issue);
  }

  async #issues(wanted: LinearDocument.IssueFilter, onPage?: () => void): Promise<Ticket[]> {
    const filter: LinearDocument.IssueFilter = { and: [{ team: { id: { eq: this.access.source } } }, wanted] };
    const issues = await this.all<Issue>("issues", { team: this.access.source, filter }, onPage);
    const unknown = issues.flatMap(({ labelIds }) => labelIds).filter((id) => !this.#labels.has(id));
    if (unknown.length > 0) await this.#loadLabels();
    for (const id of unknown) this.#labels.set(id, this.#labels.get(id) ?? null);
    return issues.map((issue) => this.#ticketOf(issue));
  }

  #isStep = (id: string): boolean => STEP_LABELS.includes(this.#labels.get(id)?.name ?? "");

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

  async #authors(ticket: Ticket, authorship: Authorship | undefined): Promise<Authors> {
    let history = authorship?.history;
    if (history?.pageInfo.hasNextPage)
      ({ history } = (await this.call<{ issue: Authorship }>("history", { id: authorship?.id })).issue);
    if (!authorship || !history || history.pageInfo.hasNextPage) return { writers: [null], movers: [null] };
    return authorsOf(ticket, { ...authorship, history }, this.#isStep);
  }

  async #loadLabels(): Promise<void> {
    this.#labels = new Map((await this.all<Label>("labels")).map((label) => [label.id, label]));
  }

  async #labelNamed(name: string): Promise<Label> {
    const known = (): Label | null | undefined =>
      [...this.#labels.values()].find(
        (label) =>
          label?.name === name && !label.archivedAt && (label.team?.id ?? this.access.source) === this.access.source,
      );
    if (!known()) await this.#loadLabels();
    const input: LinearDocument.IssueLabelCreateInput = { name, teamId: this.access.source };
    const label =
      known() ??
      (await this.call<{ result: { issueLabel: Label } }>("createLabel", { input }, false)).result.issueLabel;
    this.#labels.set(label.id, label);
    return label;
  }
}
