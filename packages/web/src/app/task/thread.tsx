import { isActive } from "@openmates/automation/states";
import type { Run } from "@openmates/automation/types";
import { AI_NAMES, type AiIdentity, displayId } from "@openmates/protocol/vocabulary";
import type { Task } from "@openmates/sdk";
import { Copy, Unlink } from "lucide-preact";
import type { JSX } from "preact";
import { commandFor } from "../data/advice.ts";
import { can } from "../data/connection.ts";
import { canWrite } from "../data/projects.ts";
import { act, useQuery } from "../data/query.ts";
import { copy } from "../data/toasts.ts";
import { useOpenRuns } from "../runs/progress.tsx";
import { inWords } from "../ui/format.ts";
import { Avatar } from "../ui/marks.tsx";
import { Message } from "../ui/message.tsx";
import { Button, IconButton, Section } from "../ui/parts.tsx";

const POLLING = { clockOnly: true, every: 10_000 };

/** A run knows better than its thread's own record, which only its computer reads, and which shows no pause. */
function statusIn({ state, interrupted, question }: Run): string | false {
  if (interrupted) return "interrupted";
  return question ? "waiting" : isActive(state) && "working";
}

export function Thread({ task }: { task: Task }): JSX.Element | null {
  const { task_id: id, external_chat: chat } = task;
  const { data, error } = useQuery("tasks.connection", chat && { id, quiet: true }, POLLING);
  const run = useOpenRuns()?.find(({ task_id }) => task_id === id);
  if (!chat) return null;
  const { status: read = "unknown", resumable, title = chat.title } = data?.connection ?? {};
  const status = (run?.thread_id === chat.id && statusIn(run)) || read;
  const agent = AI_NAMES[chat.provider as AiIdentity] ?? chat.provider;
  const resume = commandFor("tasks.resume", { id: displayId(task) ?? id });
  const actions = canWrite.value && can("tasks.disconnect") && (
    <IconButton icon={Unlink} label="Unlink the thread" onClick={() => act("tasks.disconnect", { id })} />
  );
  return (
    <Section title="Linked thread" actions={actions}>
      <div class="panel stack">
        <p class="row">
          <Avatar name={agent} ai /> <strong class="grow">{agent}</strong>
          <span class={`chip ${{ working: "note", waiting: "warn", failed: "bad" }[status] ?? ""}`}>
            {status === "unknown" && (data || !can("tasks.connection")) ? "Not readable here" : inWords(status)}
          </span>
        </p>
        <p class="muted">{title ?? chat.id}</p>
        {error && (
          <p class="muted">
            <Message text={error.message} next={error.next} />
          </p>
        )}
        {resumable && (
          <Button class="small" icon={Copy} onClick={() => copy(resume, "the command")}>
            Copy the command to resume
          </Button>
        )}
      </div>
    </Section>
  );
}
