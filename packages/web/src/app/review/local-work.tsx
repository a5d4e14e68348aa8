import type { Preview as Outcome, Review } from "@openmates/automation/types";
import { ExternalLink, GitCommitHorizontal, Play, Square } from "lucide-preact";
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { MOVED_BRANCH } from "../../shared/wording.ts";
import { act, call } from "../data/query.ts";
import { refresh } from "../data/revision.ts";
import { Button, Callout, Note, OutLink, Section } from "../ui/parts.tsx";

interface Props {
  review: Review;
  /** Whether this person can act on the work that is shown. */
  open: boolean;
}

export function MovedBranch({ review: { task, branch_moved, request }, open }: Props): JSX.Element | null {
  const run = () => act("tasks.submit", { id: task.task_id });
  const action = open && { label: "Hand them in", run, disabled: request?.state === "pending" };
  return branch_moved ? (
    <Callout tone="warn" icon={GitCommitHorizontal} action={action}>
      {MOVED_BRANCH}
    </Callout>
  ) : null;
}

export function Preview({ review: { task, preview } }: { review: Review }): JSX.Element | null {
  const id = task.task_id;
  const url = preview?.url;
  const [starting, setStarting] = useState<AbortController>();
  const [last, setLast] = useState<Pick<Outcome, "ended" | "failed" | "output">>();
  // The server can end with no change to the log, so the page waits to hear of it.
  useEffect(() => {
    if (!url) return;
    const leaving = new AbortController();
    call("tasks.preview", { id, follow: true }, { signal: leaving.signal })
      .then((outcome) => outcome.ended && setLast(outcome))
      .then(refresh, () => {});
    return () => leaving.abort();
  }, [url]);
  async function start(): Promise<void> {
    const cancel = new AbortController();
    setStarting(cancel);
    setLast(undefined);
    await call("tasks.preview", { id }, { signal: cancel.signal }).catch(({ message }: Error) => {
      const [ended = "", ...output] = message.split("\n\n");
      setLast({ ended, failed: true, output: output.join("\n\n") });
    });
    setStarting(undefined);
    refresh();
  }
  if (!preview) return null;
  const stop = () => (starting ? starting.abort() : act("tasks.preview", { id, stop: true }));
  const isOn = !!(url || starting);
  const button = (
    <Button class="small" icon={isOn ? Square : Play} onClick={() => void (isOn ? stop() : start())}>
      {isOn ? "Stop preview" : "Start preview"}
    </Button>
  );
  return (
    <Section title="Preview" actions={button}>
      <p class="row wrap muted" role="status">
        {url && (
          <OutLink class="chip" href={url}>
            <ExternalLink /> {url}
          </OutLink>
        )}
        {url ? "It ends with the review." : starting ? "It is starting." : "Try the work in your browser."}
      </p>
      {!isOn && last && <Note tone={last.failed ? "bad" : "note"} text={last.ended} />}
      {!isOn && last?.failed && last.output && <pre>{last.output}</pre>}
    </Section>
  );
}
