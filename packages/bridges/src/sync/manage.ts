import { type Context, fail, isPerson, type Project, retryWith, roleOf, type Session, suggest } from "@openmates/sdk";
import { SERVICE_NAMES, type ServiceAccess } from "../tracker/service.ts";
import { connect, type RunnerHooks } from "./bridge.ts";
import { type BridgeInfo, describeBridge, statusNames } from "./health.ts";
import { type Choices, type NewBridge, parseApiUrl, parseSecret } from "./inputs.ts";
import {
  type BridgeSettings,
  readBridges,
  requireBridge,
  saveCheckpoint,
  sourceOf,
  updateBridges,
} from "./settings.ts";
import { proposeStatuses, withChoices } from "./statuses.ts";

const TOKEN_VARIABLES = { linear: "LINEAR_API_KEY", notion: "NOTION_TOKEN" };

/** A new bridge, or the proposal for one. */
export interface AddedBridge {
  /** How it is set up. */
  bridge: Pick<BridgeInfo, "name" | "service" | "source" | "project" | "statuses" | "auto_claim" | "may_approve">;
  /** What leaves the encrypted project, and what else the user should know. */
  notes: string[];
  /** True if nothing was added. */
  dry_run: boolean;
}

/** A bridge that was erased. */
export interface RemovedBridge {
  /** Its name. */
  removed: string;
}

function webhookOf(
  { service, webhook: before }: BridgeSettings,
  choices: Choices,
  session: Session,
): BridgeSettings["webhook"] {
  const { webhook = before && `${before.host}:${before.port}` } = choices;
  if (webhook === undefined || webhook === "none") return undefined;
  if (service !== "linear") fail("USAGE", "Only a Linear bridge takes webhooks.");
  const [, host = "127.0.0.1", port] = /^(?:(.+):)?(\d{1,5})$/.exec(webhook) ?? [];
  if (!(Number(port) > 0 && Number(port) < 65_536)) fail("USAGE", "Give the webhook as PORT or HOST:PORT, or none.");
  const secret =
    choices.webhookSecret ??
    before?.secret ??
    session.services.computer?.env.LINEAR_WEBHOOK_SECRET ??
    fail(
      "USAGE",
      "A webhook needs its signing secret, and LINEAR_WEBHOOK_SECRET is not set.",
      retryWith("To give it", { webhookSecret: null }),
    );
  return { host, port: Number(port), secret: parseSecret(secret, "signing secret") };
}

async function withOptions(settings: BridgeSettings, choices: Choices, project: Project): Promise<BridgeSettings> {
  const role = await project.read(roleOf);
  if (!isPerson(role)) fail("FORBIDDEN", "Only an owner or a member can have a bridge.");
  if (choices.approve && role !== "owner") fail("FORBIDDEN", "Only an owner can let a bridge approve work.");
  return {
    ...settings,
    autoClaim: choices.autoClaim ?? settings.autoClaim,
    mayApprove: choices.approve ?? settings.mayApprove,
    pollSeconds: choices.poll ?? settings.pollSeconds,
    rate: choices.rate ?? settings.rate,
    webhook: webhookOf(settings, choices, project.session),
  };
}

function requireUnique(settings: BridgeSettings, others: BridgeSettings[]): void {
  const twin = others.find((other) => sourceOf(other) === sourceOf(settings));
  if (twin) {
    const advice = suggest("To change it", "bridges.configure", { name: twin.name });
    fail("ALREADY_EXISTS", `${settings.sourceName} has the bridge ${twin.name}.`, advice);
  }
  if (others.some(({ name }) => name === settings.name)) {
    const advice = retryWith("To choose another name", { name: null });
    fail("ALREADY_EXISTS", `There is a bridge called ${settings.name}.`, advice);
  }
}

export async function addBridge(input: NewBridge, context: Context): Promise<AddedBridge> {
  const { session, signal } = context;
  const { service, dryRun = false } = input;
  const variable = TOKEN_VARIABLES[service];
  const token =
    input.token ??
    (session.services.computer?.env[variable] ||
      fail(
        "NOT_CONFIGURED",
        `A bridge needs a token, and ${variable} is not set.`,
        retryWith("To give one", { token: null }),
      ));
  const apiUrl = input.apiUrl === undefined ? undefined : parseApiUrl(input.apiUrl);
  const login = { service, token: parseSecret(token, "token"), apiUrl };
  const connection: ServiceAccess = { ...login, rate: input.rate, source: "", layout: {} };
  const adapter = await connect(session, connection, signal);
  const chosen: Record<string, string> = input.descriptionProperty ? { description: input.descriptionProperty } : {};
  const source = await adapter.find(input.source, chosen);
  const project = await context.project();
  const name =
    (input.name ?? source.key)
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]+/gu, "-")
      .replace(/^-|-$/g, "") || service;
  const { layout, fields } = source;
  const statuses = withChoices(proposeStatuses(source), input.map ?? [], source);
  const found = { source: source.id, sourceName: source.name, layout, fields, statuses };
  const defaults = { name, project: project.id, autoClaim: true, mayApprove: false };
  const settings = await withOptions({ ...connection, ...found, ...defaults }, input, project);
  requireUnique(settings, await readBridges(session));
  if (!dryRun) {
    await adapter.prepare?.(source);
    await updateBridges(session, (bridges) => {
      requireUnique(settings, bridges);
      return [...bridges, settings];
    });
  }
  const leaves =
    `For tasks that come from ${source.name}, or that you publish to it, this goes to ${SERVICE_NAMES[service]} ` +
    `unencrypted: ${fields.join(", ")}, status, comments with their authors' names, the agent's current step and the ` +
    "pull request's address. No other task, and no attachment or run log, is ever sent.";
  const rights = { auto_claim: settings.autoClaim, may_approve: settings.mayApprove };
  return {
    bridge: { name, service, source: source.name, project: project.name, statuses: statusNames(settings), ...rights },
    notes: [leaves, ...source.notes],
    dry_run: dryRun,
  };
}

export async function configureBridge(input: Choices & { name?: string }, context: Context, runner: RunnerHooks) {
  const { session, signal } = context;
  const before = await requireBridge(session, input.name);
  const settings = await withOptions(before, input, await session.openById(before.project));
  if (input.token !== undefined) settings.token = parseSecret(input.token, "token");
  if (input.token !== undefined || input.map) {
    const source = await (await connect(session, settings, signal)).find(settings.source, settings.layout);
    settings.statuses = withChoices(settings.statuses, input.map ?? [], source);
    // Tickets in a column that now means todo have not changed, so all are listed again.
    await saveCheckpoint(session, settings, { fault: undefined, ...(input.map && { since: undefined }) });
  }
  await updateBridges(session, (bridges) =>
    bridges.map((bridge) => (bridge.name === settings.name ? settings : bridge)),
  );
  return { bridge: await describeBridge(session, settings, runner) };
}

export async function removeBridge(name: string, session: Session, runner: RunnerHooks): Promise<RemovedBridge> {
  const settings = await requireBridge(session, name);
  await runner.setTrusted(session, settings.project, sourceOf(settings), { all: false, authors: [] });
  await updateBridges(session, (bridges) => bridges.filter((bridge) => bridge.name !== settings.name));
  return { removed: settings.name };
}
