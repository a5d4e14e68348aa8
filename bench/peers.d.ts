import type { SampleTask } from "./corpus.ts";
import { type Invocation } from "./harness.ts";
export interface Peer {
    name: string;
    call(...args: string[]): Invocation;
}
/** Taskwarrior with the same tasks. It has no description, so that becomes an annotation. */
export declare function taskwarrior(tasks: SampleTask[], program?: string): (Peer & {
    uuids: string[];
}) | undefined;
/** Backlog.md with the same tasks, as the Markdown files that it keeps. */
export declare function backlogMd(tasks: SampleTask[], program?: string): Peer | undefined;
