import { type Context, field, lazy, type Project, type ProjectView, pause, readSlot } from "@openmates/sdk";
import * as z from "zod/mini";
import { OUTPUT, resolveRun, type StoredRun, stateOf } from "../records/run.ts";
import type { segmentSchema } from "../records/run-schema.ts";
import type { RunLog } from "../results/runs.ts";
import { isOpen } from "../states.ts";
import { downloadText } from "./blobs.ts";
import { showRun } from "./present.ts";

const FOLLOW_MS = 250;

/** What follows the last segment stands in a slot, which has the run's id. */
const tailSchema = lazy(() => z.object({ start: field.count(), text: z.string() }));

export type Segment = z.output<ReturnType<typeof segmentSchema>>;
export type Tail = z.output<ReturnType<typeof tailSchema>>;

/** The segments that reach past `offset`, oldest first. */
export async function segmentsAfter(view: ProjectView, run: StoredRun, offset: number): Promise<Segment[]> {
  const segments: Segment[] = [];
  for await (const { value } of OUTPUT.versions(view, run.id)) {
    if (value.end <= offset) break;
    segments.unshift(value);
  }
  return segments;
}

export async function readTail(project: Project, run: StoredRun): Promise<Tail | undefined> {
  const own = (await readSlot(project, run.id)).findLast(({ device }) => device === run.computer);
  return tailSchema().safeParse(own?.value).data;
}

export async function showLog(
  { id, follow, offset = 0, last }: { id: string; follow?: boolean; offset?: number; last?: number },
  { project: open, signal, onText }: Context,
): Promise<RunLog> {
  const project = await open();
  let { run } = await project.read((view) => resolveRun(view, id));
  let text = "";
  let next = offset;
  const take = (start: number, part: string): void => {
    const fresh = part.slice(Math.max(0, next - start));
    next = Math.max(next, start + part.length);
    if (!(follow && onText)) text += fresh;
    else if (fresh) onText(fresh);
  };
  for (;;) {
    // The tail is read first: by the time that it has moved on, the segment which took its text has landed.
    const tail = await readTail(project, run);
    await project.catchUp();
    const [state, segments] = await project.readLocal(async (view) => {
      const found = await resolveRun(view, run.id);
      run = found.run;
      return [await stateOf(view, run, found.task), await segmentsAfter(view, run, next)] as const;
    });
    const stored = segments.at(-1)?.end ?? next;
    const end = tail && tail.start <= stored ? Math.max(stored, tail.start + tail.text.length) : stored;
    if (last) next = Math.max(next, end - last);
    for (const segment of segments.filter((segment) => segment.end > next))
      take(segment.start, await downloadText(project, OUTPUT.subject(run.id), segment.text));
    if (tail && tail.start <= next) take(tail.start, tail.text);
    if (!follow || !isOpen(state) || signal?.aborted) break;
    await pause(FOLLOW_MS);
  }
  return { run: await showRun(project, run.id), text, next_offset: next };
}
