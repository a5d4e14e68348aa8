import {
  type Channel,
  callServer,
  closed,
  errorOf,
  opened,
  receive,
  setChannel,
} from "@openmates/web/app/data/connection.ts";
import { signal } from "@preact/signals";
import type * as z from "zod/mini";
import type { TabMessage, WorkerMessage } from "../../shared/messages.ts";
import type { appOperations } from "../../worker/operations.ts";

/** The build puts the worker's hashed name here. */
declare const WORKER_FILE: string;
declare const trustedTypes: { createPolicy<Policy>(name: string, rules: Policy): Policy } | undefined;

type Table = typeof appOperations;
type InputOf<N extends keyof Table> = z.input<z.ZodMiniObject<ReturnType<Table[N]["input"]>>>;
type OutputOf<N extends keyof Table> = Awaited<ReturnType<Table[N]["run"]>>;

const rules = { createScriptURL: (name: string): string => name };
/** Under Trusted Types a worker's address must come from a policy. Give it only names that the build wrote. */
export const ownScripts = typeof trustedTypes === "undefined" ? rules : trustedTypes.createPolicy("own-scripts", rules);

/** Why the worker did not start, such as a browser that lets this site store nothing. */
export const startError = signal<Error>();

/** Calls one of the worker's own operations. For all others there are `useQuery` and `act`. */
export function callWorker<N extends keyof Table>(name: N, input: InputOf<N>): Promise<OutputOf<N>> {
  return callServer(name, input) as Promise<OutputOf<N>>;
}

let worker: Worker;

/** Ends this tab's backend at once, with whatever it is doing. */
export function stopWorker(): void {
  worker.terminate();
  closed();
}

/** Starts this tab's backend, and connects the screens to it. */
export function connectToWorker(actions: Pick<Channel, "join" | "signOut">): void {
  worker = new Worker(ownScripts.createScriptURL(WORKER_FILE), { type: "module" });
  const send = (message: TabMessage): void => worker.postMessage(message);
  const tellVisibility = (): void => send({ hidden: document.hidden });
  const settled = new Promise<void>((resolve) => {
    function failed(error: Error): void {
      startError.value = error;
      closed();
      resolve();
    }
    worker.onerror = () => failed(new Error("Part of the app did not load. Check the connection, and reload."));
    worker.onmessage = ({ data }: MessageEvent<WorkerMessage>) => {
      if (typeof data !== "string" && "failed" in data) return failed(errorOf(data.failed));
      const message = typeof data === "string" ? JSON.parse(data) : data;
      receive(message);
      if (!("offered" in message)) return;
      // An uncaught error does not end a worker that has started.
      worker.onerror = null;
      tellVisibility();
      document.addEventListener("visibilitychange", tellVisibility);
      opened();
      resolve();
    };
  });
  setChannel({
    ...actions,
    device: "browser",
    ready: () => settled,
    send,
    addFiles: (input, files) => callWorker("app.files.add", { input, files }),
    getFile: (input) => callWorker("app.files.get", { input }),
    lostMessage: "The app could not start. Reload the page.",
  });
}
