import type { Enclosure } from "./enclosed.ts";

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

export const enclosureOf = ({ sandbox, writable }: OwnProgram): Enclosure | null =>
  sandbox ? { own: writable } : null;
