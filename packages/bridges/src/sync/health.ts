import { findProject, OpenMatesError, type Session, type Status } from "@openmates/sdk";
import type { RunnerLink, Trusted } from "./bridge.ts";
import { openBridge, type RoundResult, syncRound } from "./round.ts";
import { SERVED_SECONDS } from "./serve.ts";
import type { ServiceName } from "./service.ts";
import {
  noBridge,
  pollSecondsOf,
  readBridges,
  readProgress,
  requireBridge,
  type Settings,
  sourceOf,
} from "./settings.ts";

export interface BridgeInfo {
  name: string;
  service: ServiceName;
  /** The team or database. */
  source: string;
  project: string | null;
  project_id: string;
  /** `troubled` means that some cards are out of step, `failing` that all are. */
  health: "new" | "ok" | "troubled" | "failing";
  /** Whether a runner, or `bridges start`, keeps it going. */
  running: boolean;
  last_sync_at: number | null;
  error: { code: string; message: string } | null;
  problems: { card: string; message: string }[];
  /** The service's name for each status that has one. */
  statuses: Partial<Record<Status, string>>;
  auto_claim: boolean;
  may_approve: boolean;
  trusted: Trusted;
  poll_seconds: number;
  /** Where it listens. */
  webhook: string | null;
}

export interface BridgeSync extends RoundResult, Pick<BridgeInfo, "name" | "error" | "problems"> {}

export const statusNames = ({ statuses }: Pick<Settings, "statuses">): BridgeInfo["statuses"] =>
  Object.fromEntries(Object.entries(statuses).map(([status, { name }]) => [status, name]));

/** From what this computer last saw. It asks neither the service nor the relay. */
export async function describeBridge(session: Session, settings: Settings, runner: RunnerLink): Promise<BridgeInfo> {
  const { fault, troubles, syncedAt, servedAt = 0, webhookFault } = await readProgress(session, settings);
  const { name, service, webhook } = settings;
  const project = findProject(await session.catalog(), settings.project);
  const problems = Object.values(troubles).map(({ name: card, message }) => ({ card, message }));
  const running = session.now() - servedAt <= SERVED_SECONDS;
  if (webhook && webhookFault && running) problems.unshift({ card: "webhook", message: webhookFault });
  return {
    name,
    service,
    source: settings.sourceName,
    project: project?.name ?? null,
    project_id: settings.project,
    health: fault ? "failing" : problems.length > 0 ? "troubled" : syncedAt ? "ok" : "new",
    running,
    last_sync_at: syncedAt ?? null,
    error: fault ? { code: fault.code, message: fault.message } : null,
    problems,
    statuses: statusNames(settings),
    auto_claim: settings.autoClaim,
    may_approve: settings.mayApprove,
    trusted: await runner.trusted(session, settings.project, sourceOf(settings)),
    poll_seconds: pollSecondsOf(settings),
    webhook: webhook ? `${webhook.host}:${webhook.port}` : null,
  };
}

async function named(session: Session, name: string | undefined): Promise<Settings[]> {
  return name === undefined ? readBridges(session) : [await requireBridge(session, name)];
}

export async function describeBridges(session: Session, name: string | undefined, runner: RunnerLink) {
  const bridges: BridgeInfo[] = [];
  for (const settings of await named(session, name)) bridges.push(await describeBridge(session, settings, runner));
  return { bridges };
}

/** One round of each bridge, side by side. A bridge that fails is reported, and holds up no other. */
export async function syncBridges(
  session: Session,
  { name, dryRun = false }: { name?: string; dryRun?: boolean },
  runner: RunnerLink,
  signal: AbortSignal | undefined,
): Promise<{ ok: boolean; dry_run: boolean; bridges: BridgeSync[] }> {
  const chosen = await named(session, name);
  if (chosen.length === 0) noBridge();
  const bridges = await Promise.all(
    chosen.map(async (settings): Promise<BridgeSync> => {
      const none = { created: 0, updated: 0, comments: 0 };
      let outcome: RoundResult & Pick<BridgeSync, "error">;
      try {
        const bridge = await openBridge(session, settings, runner, signal);
        outcome = { ...(await syncRound(bridge, { poll: true, insist: true, dryRun })), error: null };
      } catch (error) {
        if (!(error instanceof OpenMatesError) || error.code === "INTEGRITY_ERROR") throw error;
        outcome = { pulled: none, pushed: none, error: { code: error.code, message: error.message } };
      }
      return { name: settings.name, ...outcome, problems: (await describeBridge(session, settings, runner)).problems };
    }),
  );
  return { ok: bridges.every(({ error, problems }) => !error && problems.length === 0), dry_run: dryRun, bridges };
}
