import { type ErrorData, findProject, OpenMatesError, type Session, type Status } from "@openmates/sdk";
import type { ServiceName } from "../tracker/service.ts";
import type { BridgeTrust, RunnerHooks } from "./bridge.ts";
import { openBridge, type RoundResult, syncRound } from "./round.ts";
import { SERVED_SECONDS } from "./serve.ts";
import {
  type BridgeSettings,
  bridgesInUse,
  bridgesNamed,
  noBridge,
  pollSecondsOf,
  readCheckpoint,
  sourceOf,
} from "./settings.ts";

/** Why one card is out of step. */
export interface BridgeProblem {
  /** The card's identifier, or `webhook`. */
  card: string;
  /** What went wrong. */
  message: string;
}

/** A bridge, as this computer last saw it. */
export interface BridgeInfo {
  /** Its name on this computer. */
  name: string;
  /** The service that it connects to. */
  service: ServiceName;
  /** The team or database. */
  source: string;
  /** Its project's name. Null if this device no longer has the project. */
  project: string | null;
  /** Its project's id. */
  project_id: string;
  /** `troubled` means that some cards are out of step, `failing` that all are, `resting` that its project is archived. */
  health: "new" | "ok" | "troubled" | "failing" | "resting";
  /** Whether a runner, or `bridges.start`, keeps it going. */
  running: boolean;
  /** When it last finished a round, in Unix seconds. */
  last_sync_at: number | null;
  /** What made its last round fail. */
  error: ErrorData | null;
  /** The cards that are out of step. */
  problems: BridgeProblem[];
  /** The service's name for each status that has one. */
  statuses: Partial<Record<Status, string>>;
  /** Whether new cards are offered to runners. */
  auto_claim: boolean;
  /** Whether moving a card to Done approves its work. */
  may_approve: boolean;
  /** Whose text reaches agents without approval. */
  trusted: BridgeTrust;
  /** How often it asks the service for changes. */
  poll_seconds: number;
  /** Where it listens for webhooks, as `HOST:PORT`. */
  webhook: string | null;
}

/** The answer to a change of one bridge. */
export interface BridgeResult {
  /** The bridge as it now stands. */
  bridge: BridgeInfo;
}

/** This computer's bridges. */
export interface BridgeList {
  /** All of them, or the one that was named. */
  bridges: BridgeInfo[];
}

/** What one round of one bridge did. */
export interface BridgeSync extends RoundResult, Pick<BridgeInfo, "name" | "error" | "problems"> {}

/** What one round of each bridge did. */
export interface BridgeSyncResult {
  /** True if no bridge failed and every card is in step. */
  ok: boolean;
  /** True if nothing was written. */
  dry_run: boolean;
  /** Each bridge's round. */
  bridges: BridgeSync[];
}

/** The empty answer that comes once the bridges have been interrupted. */
export type StoppedBridges = Record<string, never>;

export const statusNames = ({ statuses }: Pick<BridgeSettings, "statuses">): BridgeInfo["statuses"] =>
  Object.fromEntries(Object.entries(statuses).map(([status, { name }]) => [status, name]));

/** From what this computer last saw. It asks neither the service nor the relay. */
export async function describeBridge(
  session: Session,
  settings: BridgeSettings,
  runner: RunnerHooks,
): Promise<BridgeInfo> {
  const { fault, troubles, syncedAt, servedAt = 0, webhookFault } = await readCheckpoint(session, settings);
  const { name, service, webhook } = settings;
  const project = findProject(await session.catalog(), settings.project);
  const problems = Object.values(troubles).map(({ name: card, message }) => ({ card, message }));
  const running = Math.abs(session.now() - servedAt) <= SERVED_SECONDS;
  if (webhook && webhookFault && running) problems.unshift({ card: "webhook", message: webhookFault });
  const health = fault ? "failing" : problems.length > 0 ? "troubled" : syncedAt ? "ok" : "new";
  return {
    name,
    service,
    source: settings.sourceName,
    project: project?.name ?? null,
    project_id: settings.project,
    health: project?.archived ? "resting" : health,
    running,
    last_sync_at: syncedAt ?? null,
    error: fault ? { code: fault.code, message: fault.message, next: fault.next } : null,
    problems,
    statuses: statusNames(settings),
    auto_claim: settings.autoClaim,
    may_approve: settings.mayApprove,
    trusted: await runner.trusted(session, settings.project, sourceOf(settings)),
    poll_seconds: pollSecondsOf(settings),
    webhook: webhook ? `${webhook.host}:${webhook.port}` : null,
  };
}

export async function describeBridges(session: Session, name: string | undefined, runner: RunnerHooks) {
  const bridges: BridgeInfo[] = [];
  for (const settings of await bridgesNamed(session, name))
    bridges.push(await describeBridge(session, settings, runner));
  return { bridges };
}

/** One round of each bridge, side by side. A bridge that fails is reported, and holds up no other. */
export async function syncBridges(
  session: Session,
  { name, dryRun = false }: { name?: string; dryRun?: boolean },
  runner: RunnerHooks,
  signal: AbortSignal | undefined,
): Promise<BridgeSyncResult> {
  const named = await bridgesNamed(session, name);
  if (named.length === 0) noBridge();
  const chosen = name === undefined ? await bridgesInUse(session) : named;
  const bridges = await Promise.all(
    chosen.map(async (settings): Promise<BridgeSync> => {
      const none = { created: 0, updated: 0, comments: 0 };
      let outcome: RoundResult & Pick<BridgeSync, "error">;
      try {
        const bridge = await openBridge(session, settings, runner, signal);
        outcome = { ...(await syncRound(bridge, { poll: true, insist: true, dryRun })), error: null };
      } catch (error) {
        if (!(error instanceof OpenMatesError) || error.code === "INTEGRITY_ERROR") throw error;
        outcome = { pulled: none, pushed: none, error: error.data };
      }
      return { name: settings.name, ...outcome, problems: (await describeBridge(session, settings, runner)).problems };
    }),
  );
  return { ok: bridges.every(({ error, problems }) => !error && problems.length === 0), dry_run: dryRun, bridges };
}
