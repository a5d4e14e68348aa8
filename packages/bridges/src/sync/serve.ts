import { Alarm, pause, type Session } from "@openmates/sdk";
import type { Bridge, RunnerLink } from "./bridge.ts";
import { openBridge, syncRound } from "./round.ts";
import { pollSecondsOf, readBridges, type Settings, saveProgress } from "./settings.ts";

/** How often the project is looked at for something to send. It takes no request. */
const LOOK_MS = 500;
/** How often a step that changed, or a card that had to wait, is seen to. */
const STEP_MS = 5000;
const SETTINGS_MS = 2000;
const PAUSE_MS = { first: 2000, longest: 300_000 };
export const SERVED_SECONDS = 30;

/** Returns how to stop listening, or undefined if the bridge must do with polling. */
async function listen({ settings, project }: Bridge, onCard: (id: string) => void) {
  if (!settings.webhook) return undefined;
  let webhookFault: string | undefined;
  const { serveWebhook } = await import("../linear/webhook.ts");
  const stop = await serveWebhook(settings.webhook, onCard).catch(({ message }: Error) => {
    webhookFault = `Webhooks cannot be received, so it polls. ${message}`;
    return undefined;
  });
  await saveProgress(project.session, settings, { webhookFault });
  return stop;
}

async function serveBridge(
  session: Session,
  settings: Settings,
  runner: RunnerLink,
  signal: AbortSignal,
): Promise<void> {
  const bridge = await openBridge(session, settings, runner, signal);
  const announced = new Set<string>();
  const stopListening = await listen(bridge, (id) => announced.add(id));
  const pollMs = 1000 * pollSecondsOf(stopListening ? settings : { ...settings, webhook: undefined });
  const due = { poll: 0, step: 0, any: 0 };
  let [seen, setbacks] = [0, 0];
  for (; !signal.aborted; await pause(LOOK_MS, signal)) {
    const now = Date.now();
    try {
      const { seq } = await bridge.project.local.read(({ log }) => log.head());
      const poll = now >= due.poll;
      if (now < due.any || !(poll || now >= due.step || seq !== seen || announced.size > 0)) continue;
      const cards = [...announced];
      announced.clear();
      await syncRound(bridge, { poll, cards });
      if (poll) due.poll = Date.now() + pollMs;
      [seen, setbacks, due.step] = [seq, 0, Date.now() + STEP_MS];
    } catch (error) {
      const { message } = error as Error;
      if (!signal.aborted && setbacks === 0) session.notify("warning", `Bridge ${settings.name}: ${message}`);
      due.poll = 0;
      due.any = Date.now() + Math.min(PAUSE_MS.first * 2 ** setbacks++, PAUSE_MS.longest);
    }
  }
  await stopListening?.();
}

/** Keeps all of this computer's bridges going, each by itself, and follows changes to their settings. */
export async function serveBridges(session: Session, runner: RunnerLink, signal?: AbortSignal): Promise<void> {
  const serving = new Map<string, { stop: AbortController; done: Promise<void> }>();
  const alarm = new Alarm();
  let closing = false;
  signal?.addEventListener("abort", alarm.ring);
  const stopAllBut = async (wanted: Map<string, Settings>): Promise<void> => {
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
      const wanted = new Map((await readBridges(session)).map((settings) => [JSON.stringify(settings), settings]));
      await stopAllBut(wanted);
      const beats = session.now() - beat >= SERVED_SECONDS / 3;
      if (beats) beat = session.now();
      for (const [key, settings] of wanted) {
        if (beats || !serving.has(key)) await saveProgress(session, settings, { servedAt: session.now() });
        if (serving.has(key) || closing) continue;
        const stop = new AbortController();
        const done = serveBridge(session, settings, runner, stop.signal)
          .catch(({ code = "INTERNAL_ERROR", message }) =>
            saveProgress(session, settings, { fault: { code, message } }),
          )
          .then(() => (stop.signal.aborted ? saveProgress(session, settings, { servedAt: undefined }) : undefined));
        serving.set(key, { stop, done });
      }
    }
  } finally {
    await stopAllBut(new Map());
    forget();
  }
}
