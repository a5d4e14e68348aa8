import { type Notice, pause, type Session, type WaitingAnswer } from "@openmates/sdk";
import type { ProjectState, ServerMessage } from "../shared/wire.ts";
import { failureOf } from "./calls.ts";

type Page = (message: ServerMessage) => void;

/** The catalog is polled, because no event reports a project that another process made, or an answered invitation. */
const CATALOG_POLL_MS = 2000;
const FAULT_PAUSE_MS = 5000;
/** The page shows these in a banner while they last, so it needs no notice. */
const SHOWN_AS_STATE: Notice["kind"][] = ["offline", "queued"];
const MAX_UNDELIVERED = 100;

/** Follows every project while a page is open, and tells the pages what has changed. */
export class Updates {
  readonly #pages = new Set<Page>();
  readonly #states = new Map<string, ProjectState>();
  #undelivered: Notice[] = [];
  #answers: WaitingAnswer[] = [];
  #following: AbortController | undefined;

  /** Starts sending updates to a page. Call the result to stop. */
  add(session: Session, page: Page): () => void {
    this.#pages.add(page);
    for (const changed of this.#states.values()) page({ changed });
    page({ answers: this.#answers });
    for (const notice of this.#undelivered.splice(0)) page({ notice });
    this.setFollowing(session, true);
    return () => {
      this.#pages.delete(page);
      if (this.#pages.size === 0) this.setFollowing(session, false);
    };
  }

  /** Following again reports every project, so that the pages catch up. */
  setFollowing(session: Session, wanted: boolean): void {
    if (wanted === !!this.#following) return;
    this.#following?.abort();
    this.#following = wanted ? new AbortController() : undefined;
    this.#states.clear();
    if (this.#following) void this.#followAll(session, this.#following.signal);
  }

  readonly notify = (notice: Notice): void => {
    if (SHOWN_AS_STATE.includes(notice.kind)) return;
    if (this.#pages.size > 0) this.#broadcast({ notice });
    else this.#undelivered = [...this.#undelivered, notice].slice(-MAX_UNDELIVERED);
  };

  #broadcast(message: ServerMessage): void {
    for (const page of this.#pages) page(message);
  }

  async #followAll(session: Session, signal: AbortSignal): Promise<void> {
    const followed = new Map<string, AbortController>();
    let listed: string | undefined;
    while (!signal.aborted) {
      const found = new Map<string, WaitingAnswer>();
      session.onAnswer = (answer) => found.set(answer.invite_id, answer);
      // The page meets the same fault in its own calls, and shows it.
      const { projects = [] } = (await session.attend().catch(() => undefined)) ?? {};
      const answers = [...found.values()];
      if (JSON.stringify(answers) !== JSON.stringify(this.#answers)) this.#broadcast({ answers });
      this.#answers = answers;
      const listing = JSON.stringify(projects.map(({ id, name, relay, archived }) => [id, name, relay.url, archived]));
      if (listed !== undefined && listing !== listed) this.#broadcast({ projectsChanged: true });
      listed = listing;
      for (const { id, archived } of projects) {
        if (archived) followed.get(id)?.abort();
        if (archived || followed.has(id)) continue;
        const own = new AbortController();
        followed.set(id, own);
        void this.#follow(session, id, AbortSignal.any([signal, own.signal])).then(() => {
          followed.delete(id);
          if (own.signal.aborted) this.#forget(session, id);
        });
      }
      await pause(CATALOG_POLL_MS, signal);
    }
  }

  /** An archived project syncs when it is read, and its last trouble is no longer news. */
  #forget(session: Session, id: string): void {
    session.readLocally.delete(id);
    this.#states.delete(id);
    this.#broadcast({ changed: { project: id, online: true, fault: null } });
  }

  async #follow(session: Session, id: string, signal: AbortSignal): Promise<void> {
    const report = (state: Omit<ProjectState, "project">): void => {
      if (signal.aborted) return;
      const changed = { project: id, ...state };
      this.#states.set(id, changed);
      this.#broadcast({ changed });
    };
    try {
      const project = await session.project(id);
      for await (const { online } of project.watch({ signal })) {
        session.readLocally.add(id);
        report({ online, fault: null });
      }
    } catch (error) {
      // The last verified state stays on show, under the fault.
      session.readLocally.add(id);
      report({ online: true, fault: failureOf(error) });
      await pause(FAULT_PAUSE_MS, signal);
    }
  }
}
