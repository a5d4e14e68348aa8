import type { ErrorData } from "@openmates/sdk";
import type { PageMessage } from "@openmates/web/shared/wire";

/** What the page posts. */
export type TabMessage = PageMessage | { hidden: boolean };

/**
 * What the worker posts. Text is a `ServerMessage` as JSON, so that a screen gets just what `openmates ui` would give
 * it. A file cannot go as JSON.
 */
export type WorkerMessage = string | { id: number; output: Blob } | { failed: ErrorData };
