import { type ErrorCode, fail, hasCode } from "@openmates/protocol";
import { steadyNow } from "#clock";
import type { Project } from "../project/project.ts";
import { tradeIsDue } from "../project/syncing.ts";
import type { ProjectView } from "../replica/view.ts";
import { absorb, expectingLog } from "../sync/pull.ts";
import { isLinkError } from "../transport/link-error.ts";
import { pause } from "../util/pause.ts";
import { hasUnsent } from "../writes/outbox.ts";

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 5000;
/** An honest relay holds a wait far longer, unless it is shutting down. */
const SHORTEST_WAIT_MS = 1000;
const PASSING_FAULTS: ErrorCode[] = ["RELAY_UNREACHABLE", "RATE_LIMITED", "LOCK_TIMEOUT"];

/** Whether a sync would have nothing to do but ask for news. */
async function isSettled(replica: ProjectView): Promise<boolean> {
  return !(await replica.state()).moving && !(await hasUnsent(replica));
}

/**
 * Keeps a replica level with its relay until `signal` aborts, and throws only what trying again cannot mend.
 * @param report - Hears after each exchange whether the relay answered.
 */
export async function follow(project: Project, signal: AbortSignal, report: (online: boolean) => void): Promise<void> {
  const { session, id } = project;
  let setbacks = 0;
  for (let level = false; !signal.aborted; ) {
    try {
      const online = level || (await project.catchUp({ signal })).online;
      report(online);
      if (!online) fail("RELAY_UNREACHABLE", "The relay is out of reach.");
      const connection = await project.connect(project.local, { signal });
      // So a busy watcher trades heads too, and any watcher confirms a removal at once.
      if (await tradeIsDue(project)) await project.catchUp({ signal });
      const pin = await project.head();
      const asked = steadyNow();
      session.level.add(id);
      const waiting = connection.transport.wait(id, pin.seq, signal).finally(() => session.level.delete(id));
      const page = await expectingLog(pin, waiting).catch((error) => {
        // A proxy may end a wait sooner than the relay does. The sync that comes next shows whether that was all.
        if (!isLinkError(error, "page", "cut") || steadyNow() - asked <= SHORTEST_WAIT_MS) throw error;
        return { head: pin, entries: [] };
      });
      await absorb(connection, pin, page);
      level = page.entries.length > 0 && (await project.local.read(isSettled));
      if (page.entries.length > 0 || steadyNow() - asked > SHORTEST_WAIT_MS) {
        setbacks = 0;
        continue;
      }
    } catch (error) {
      if (signal.aborted) return;
      const passing = hasCode(error, ...PASSING_FAULTS);
      // A full sync may explain the fault, as when the project has moved or was repaired. If not, it throws it again.
      if (!passing) await project.catchUp({ signal });
      else report(false);
      level = false;
    }
    await pause(Math.min(FIRST_PAUSE_MS * 2 ** setbacks++, LONGEST_PAUSE_MS) * (0.5 + Math.random() / 2), signal);
  }
}
