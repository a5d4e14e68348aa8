import type { AgentPaths } from "./sandboxed.ts";

/** A program that this computer's owner has named. */
export interface OwnProgram {
  /** The program, then its arguments. No shell reads them. */
  command: string[];
  /** Secret variables that it needs. It gets no others. */
  env: string[];
  /** Its own files and folders. */
  writable: string[];
  sandbox: boolean;
}

export const pathsOf = ({ sandbox, writable }: OwnProgram): AgentPaths | null => (sandbox ? { own: writable } : null);
