import { AI_NAMES } from "@openmates/protocol/vocabulary";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { OutputOf } from "../data/connection.ts";
import { act, useQuery } from "../data/query.ts";
import { sendToComputer } from "../runs/send.tsx";
import { Related } from "../task/related.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { Avatar } from "../ui/marks.tsx";
import { Message } from "../ui/message.tsx";
import { Button, Callout } from "../ui/parts.tsx";
import { refusals } from "./conversation.tsx";

type Turn = OutputOf<"chats.show">["turns"][number];

const ENDINGS: Partial<Record<Turn["state"], string>> = {
  stopped: "Stopped",
  interrupted: "Interrupted: the program that was answering has ended",
  failed: "Failed",
};

/** One request in the conversation `id`, and what came of it. */
export function Exchange({ id, turn }: { id: string; turn: Turn }): JSX.Element {
  const { number, request, assistant: ai, reply, task_id, state } = turn;
  const task = useQuery("tasks.show", task_id ? { id: task_id } : null).data;
  const error = turn.error ?? refusals.value[`${id} ${number}`];
  const end = useRef<HTMLLIElement>(null);
  useLayoutEffect(() => void end.current?.scrollIntoView({ block: "nearest" }), [reply, !error, !task]);
  const elsewhere = task && ai !== "openmates" && (
    <Button class="small" onClick={() => sendToComputer([task], ai)}>
      Choose a computer
    </Button>
  );
  return (
    <li ref={end} class="stack">
      <p class="bubble plain">{request}</p>
      <p class="row">
        <Avatar name={AI_NAMES[ai]} ai /> <strong>{AI_NAMES[ai]}</strong>
        {ENDINGS[state] && <span class="muted">{ENDINGS[state]}</span>}
        {state === "answering" && <span class="working">Working</span>}
        {state === "answering" && (
          <Button class="small ghost" onClick={() => act("chats.stop", { id, turn: number })}>
            Stop
          </Button>
        )}
      </p>
      {reply && <Markdown text={reply} />}
      {task && (
        <div class="rows compact">
          <Related task={task} />
        </div>
      )}
      {error && (
        <Callout tone="bad" actions={elsewhere}>
          <Message text={error.message} next={error.next} />
        </Callout>
      )}
    </li>
  );
}
