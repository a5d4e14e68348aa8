import type { ErrorData, Notice, TaskWrite, WaitingAnswer } from "@openmates/sdk";
import type { Syntax } from "./command-line.ts";
import type { Name } from "./exposed.ts";

/** The page names this WebSocket subprotocol, followed by the launch's secret. */
export const SUBPROTOCOL = "openmates-board";

export type PageMessage = { id: number; name: string; input: Record<string, unknown> } | { id: number; abort: true };

export interface ProjectState {
  project: string;
  online: boolean;
  /** Why the project can no longer be followed, such as an integrity error. */
  fault: ErrorData | null;
}

export type ServerMessage =
  | { id: number; output: unknown }
  | { id: number; error: ErrorData }
  | { id: number; text: string }
  | { id: number; write: TaskWrite }
  | { changed: ProjectState }
  | { projectsChanged: true }
  | { answers: WaitingAnswer[] }
  | { syntax: Record<string, Syntax>; offered: Name[] }
  | { notice: Notice };

/** Starts the body of a comment with files, and is `X-Header-Bytes` long. The files follow in order. */
export interface UploadHeader {
  input: Record<string, unknown>;
  files: { name: string; size: number }[];
}
