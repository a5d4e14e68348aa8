import { isActive, isOpen } from "@openmates/automation/states";
import type { Run } from "@openmates/automation/types";
import { displayId } from "@openmates/protocol/vocabulary";
import { AlarmClock, CircleStop, Flag, RotateCcw, Trash2 } from "lucide-preact";
import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { can } from "../data/connection.ts";
import { bind, clearSent, draft } from "../data/drafts.ts";
import { act, useQuery } from "../data/query.ts";
import { UntrustedHere } from "../project/browser-trust.tsx";
import { confirmLoss } from "../ui/dialog.tsx";
import { Submit, useSubmit } from "../ui/form.tsx";
import { unhidden } from "../ui/format.ts";
import { Button, IconButton } from "../ui/parts.tsx";
import { quickReplies } from "./quick-replies.ts";
import { isRunnable } from "./runnable.ts";
import { type RunAddress, watched, watchRun } from "./watched.ts";

interface Props {
  run: Run;
  at: RunAddress;
}

function Decision({ run, at, hash }: Props & { hash: string }): JSX.Element {
  if (!run.can_approve) return <p class="muted">Only {run.computer.owner}, whose computer this is, can decide.</p>;
  return (
    <div class="row">
      {!run.untrusted_browser && (
        <Button class="small primary" onClick={() => act("runs.approve", { ...at, hash })}>
          Allow
        </Button>
      )}
      <Button class="small" onClick={() => act("runs.deny", { ...at, hash })}>
        Deny
      </Button>
    </div>
  );
}

/** Shows the question or the approval that a run waits for. */
export function Request({ run, at, writable }: Props & { writable: boolean }): JSX.Element | null {
  const { approval, question } = run;
  if (approval) {
    return (
      <div class="request stack">
        <strong>This text would reach an agent on {run.computer.name}</strong>
        {approval.texts?.map(({ kind, task, text, written_by }) => (
          <div key={`${task} ${kind} ${text}`}>
            <span class="muted">
              {task} {kind}, by {written_by}
            </span>
            <pre>{unhidden(text)}</pre>
          </div>
        ))}
        <Decision run={run} at={at} hash={approval.hash} />
      </div>
    );
  }
  if (!question) return null;
  const isPermission = question.kind === "permission";
  return (
    <div class="request stack">
      <strong>{isPermission ? "The agent asks for permission" : "The agent has a question"}</strong>
      {isPermission ? <pre>{unhidden(question.text)}</pre> : <p class="plain">{question.text}</p>}
      {isPermission && <Decision run={run} at={at} hash={question.hash} />}
      {!isPermission && writable && (
        <div class="row wrap">
          {quickReplies(question.text).map((message) => (
            <Button
              key={message}
              class="small reply"
              onClick={() => act("runs.answer", { ...at, message, hash: question.hash })}
            >
              {message}
            </Button>
          ))}
          <IconButton icon={AlarmClock} label="Snooze for a day" onClick={() => act("runs.snooze", at)} />
        </div>
      )}
    </div>
  );
}

function Steering({ run, at }: Props): JSX.Element {
  const typed = draft(`run ${run.run_id}`);
  const answers = run.question?.kind === "question";
  const hint = answers ? "Answer…" : "Tell the agent something…";
  const sending = useRef(false);
  const finish = () => act("runs.finish", at);
  const [handlers] = useSubmit(() => send());
  async function send(queue?: true): Promise<void> {
    const message = typed.value;
    if (!message?.trim() || sending.current) return;
    sending.current = true;
    const order = { ...at, message };
    const sent = await (answers
      ? act("runs.answer", { ...order, hash: run.question?.hash })
      : act("runs.steer", { ...order, queue }));
    sending.current = false;
    if (sent) clearSent(typed, message);
  }
  return (
    <form class="composer" {...handlers}>
      <textarea class="bare" aria-label="Message to the agent" placeholder={hint} {...bind(typed)} />
      <footer>
        <Button class="small ghost" icon={CircleStop} label="Stop the run" onClick={() => act("runs.stop", at)}>
          Stop
        </Button>
        {isActive(run.state) && !run.untrusted_browser && (
          <IconButton icon={Flag} label="Finish now, and hand in what there is" onClick={finish} />
        )}
        <span class="grow" />
        {!answers && (
          <Button class="small" onClick={() => send(true)}>
            After this step
          </Button>
        )}
        <Submit class="small primary" label={answers ? "Answer" : "Steer now"} />
      </footer>
    </form>
  );
}

export function Controls({ run, at }: Props): JSX.Element {
  const task = useQuery("tasks.show", isOpen(run.state) ? null : { project: at.project, id: run.task_id }).data;
  const canRetry = !!task && isRunnable(task);
  async function retry(goOn?: true): Promise<void> {
    const next = await act("runs.retry", { ...at, continue: goOn, detach: true });
    if (next) watchRun(next.run.run_id, at.project);
  }
  async function erase(): Promise<void> {
    const sure = await confirmLoss(`Delete ${displayId(run)}?`, "Its output is erased too.");
    if (sure && (await act("runs.delete", at))) watched.value = undefined;
  }
  if (isOpen(run.state))
    return (
      <>
        <UntrustedHere run={run} />
        <Steering run={run} at={at} />
      </>
    );
  return (
    <div class="row">
      {canRetry && (
        <Button class="small" icon={RotateCcw} onClick={() => retry()}>
          Retry
        </Button>
      )}
      {canRetry && run.thread_id && (
        <Button class="small" onClick={() => retry(true)}>
          Continue its thread
        </Button>
      )}
      <span class="grow" />
      {can("runs.delete") && <IconButton icon={Trash2} label="Delete the run" onClick={erase} />}
    </div>
  );
}
