import { Alarm, type OpenMatesError, pause, type Session } from "@openmates/sdk";
import { elapsedMs } from "../tracker/requests.ts";
import type { Bridge, RunnerHooks } from "./bridge.ts";
import { openBridge, syncRound } from "./round.ts";
import { type BridgeSettings, bridgesInUse, pollSecondsOf, saveCheckpoint } from "./settings.ts";

/** How often the project is looked at for something to send. It takes no request. */
const LOOK_MS = 500;
/** How often a step that changed, or a ticket that had to wait, is dealt with. */
const STEP_MS = 5000;
const SETTINGS_MS = 2000;
const PAUSE_MS = { first: 2000, longest: 300_000 };
export const SERVED_SECONDS = 30;

/** Returns how to stop listening, or undefined if the bridge must do with polling. */
async function listen({ settings, project }: Bridge, onTicket: (id: string) => void) {
  if (!settings.webhook) return undefined;
  let webhookFault: string | undefined;
  const { serveWebhook } = await import("../linear/webhook.ts");
  const stop = await serveWebhook(settings.webhook, onTicket).catch(({ message }: Error) => {
    webhookFault = `Webhooks cannot be received, so it polls. ${message}`;
    return undefined;
  });
  await saveCheckpoint(project.session, settings, { webhookFault });
  return stop;
}

async function serveBridge(
  session: Session,
  settings: BridgeSettings,
  runner: RunnerHooks,
  signal: AbortSignal,
): Promise<void> {
  const bridge = await openBridge(session, settings, runner, signal);
  const announced = new Set<string>();
  const stopListening = await listen(bridge, (id) => announced.add(id));
  const pollMs = 1000 * pollSecondsOf(stopListening ? settings : { ...settings, webhook: undefined });
  const due = { poll: 0, step: 0, any: 0 };
  let [seen, failures] = [0, 0];
  for (; !signal.aborted; await pause(LOOK_MS, signal)) {
    const now = elapsedMs();
    try {
      const { seq } = await bridge.project.readConfirmed((view) => view.head());
      const poll = now >= due.poll;
      if (now < due.any || !(poll || now >= due.step || seq !== seen || announced.size > 0)) continue;
      const tickets = [...announced];
      announced.clear();
      await syncRound(bridge, { poll, tickets });
      if (poll) due.poll = elapsedMs() + pollMs;
      [seen, failures, due.step] = [seq, 0, elapsedMs() + STEP_MS];
    } catch (error) {
      const { message, next } = error as OpenMatesError;
      if (!signal.aborted && failures === 0) session.notify("warning", `Bridge ${settings.name}: ${message}`, { next });
      due.poll = 0;
      due.any = elapsedMs() + Math.min(PAUSE_MS.first * 2 ** failures++, PAUSE_MS.longest);
    }
  }
  await stopListening?.();
}

/** Keeps all of this computer's bridges going, each by itself, and follows changes to their settings. */
export async function serveBridges(session: Session, runner: RunnerHooks, signal?: AbortSignal): Promise<void> {
  const serving = new Map<string, { stop: AbortController; done: Promise<void> }>();
  const alarm = new Alarm();
  let closing = false;
  signal?.addEventListener("abort", alarm.ring);
  const stopAllBut = async (wanted: Map<string, BridgeSettings>): Promise<void> => {
    const unwanted = [...serving].filter(([key]) => !wanted.has(key));
    for (const [key, { stop }] of unwanted) if (serving.delete(key)) stop.abort();
    await Promise.all(unwanted.map(([, { done }]) => done));
  };
  const forget = session.beforeClose(() => {
    closing = true;
    alarm.ring();
    return stopAllBut(new Map());
  });
  try {
    for (let beat = 0; !signal?.aborted && !closing; await alarm.sleep(SETTINGS_MS)) {
      const wanted = new Map((await bridgesInUse(session)).map((settings) => [JSON.stringify(settings), settings]));
      await stopAllBut(wanted);
      const beats = Math.abs(session.now() - beat) >= SERVED_SECONDS / 3;
      if (beats) beat = session.now();
      for (const [key, settings] of wanted) {
        if (beats || !serving.has(key)) await saveCheckpoint(session, settings, { servedAt: session.now() });
        if (serving.has(key) || closing) continue;
        const stop = new AbortController();
        const done = serveBridge(session, settings, runner, stop.signal)
          .catch(({ code = "INTERNAL_ERROR", message }) =>
            saveCheckpoint(session, settings, { fault: { code, message } }),
          )
          .then(() => (stop.signal.aborted ? saveCheckpoint(session, settings, { servedAt: undefined }) : undefined));
        serving.set(key, { stop, done });
      }
    }
  } finally {
    await stopAllBut(new Map());
    forget();
  }
}
