import { AI_NAMES } from "@openmates/protocol/vocabulary";
import { type Signal, signal } from "@preact/signals";
import { ArrowUp, MessagesSquare } from "lucide-preact";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { type Assistant, ask, chooseRecording, conversationOf, type Turn } from "../chat/conversation.tsx";
import { bind, clearSent, draft } from "../data/drafts.ts";
import { canWrite, project } from "../data/projects.ts";
import { useQuery } from "../data/query.ts";
import { showError } from "../data/toasts.ts";
import { sendToComputer } from "../runs/send.tsx";
import { Related } from "../task/related.tsx";
import { ASSISTANTS } from "../tasks/pickers.tsx";
import { keyName } from "../ui/keys.ts";
import { Markdown } from "../ui/markdown.tsx";
import { Avatar } from "../ui/marks.tsx";
import { Command, Message } from "../ui/message.tsx";
import { Button, Callout, Empty, Page, Scroller } from "../ui/parts.tsx";
import { pick } from "../ui/picker.tsx";

/** The model is set from a terminal, and no change to the log announces it. */
const SETTINGS_POLL_MS = 2000;

const assistant = signal<Assistant>("openmates");
const records = signal(true);

async function chooseAssistant(anchor: Element | null): Promise<boolean> {
  const useOptions = () =>
    ASSISTANTS.map((ai) => ({
      value: ai,
      label: AI_NAMES[ai],
      icon: <Avatar name={AI_NAMES[ai]} ai />,
      hint: ai === "openmates" ? "Plans and writes" : "Works on code",
    }));
  const chosen = await pick({ label: "Assistant", anchor, useOptions });
  if (chosen) assistant.value = chosen;
  return !!chosen;
}

function Exchange({ turn }: { turn: Signal<Turn> }): JSX.Element {
  const { request, assistant: ai, reply, task: recorded, error, stop } = turn.value;
  const task = useQuery("tasks.show", recorded ? { id: recorded.task_id } : null).data ?? recorded;
  const end = useRef<HTMLLIElement>(null);
  useLayoutEffect(() => void end.current?.scrollIntoView({ block: "nearest" }), [reply, error, recorded]);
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
        {stop && <span class="working">Working</span>}
        {stop && (
          <Button class="small ghost" onClick={() => stop.abort()}>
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

/** @param props.unanswerable - Sending would only leave a task behind that nobody can start. */
function Prompt({ projectId, unanswerable }: { projectId: string; unanswerable: boolean }): JSX.Element {
  const typed = draft(`chat ${projectId}`);
  const input = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => input.current?.focus(), []);
  const sending = useRef(false);
  const isBuiltIn = assistant.value === "openmates";
  const recorded = records.value || !isBuiltIn;

  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    const sent = typed.value ?? "";
    const request = sent.trim();
    if (!request || sending.current) return;
    if (unanswerable) return showError(new Error("OpenMates needs a model first. Nothing was sent."));
    sending.current = true;
    const recording = recorded ? await chooseRecording(assistant.value).catch(showError) : undefined;
    sending.current = false;
    if (recorded && !recording) return;
    clearSent(typed, sent);
    await ask(projectId, assistant.value, request, recording);
  }

  async function onKeyDown(event: KeyboardEvent): Promise<void> {
    if (keyName(event).replace("mod+", "") === "Enter") return submit(event);
    const { value, selectionStart: at } = event.currentTarget as HTMLTextAreaElement;
    if (event.key !== "@" || /\S/.test(value[at - 1] ?? "")) return;
    event.preventDefault();
    // Backing out of the menu means that the @ was meant as text.
    if (!(await chooseAssistant(input.current))) typed.value = `${value.slice(0, at)}@${value.slice(at)}`;
  }

  return (
    <form class="composer" onSubmit={submit}>
      <textarea
        ref={input}
        class="bare"
        aria-label="Request"
        placeholder="Ask for something. Type @ to choose who does it…"
        onKeyDown={onKeyDown}
        {...bind(typed)}
      />
      <footer>
        <Button class="small" label={`Assistant: ${AI_NAMES[assistant.value]}`} onClick={chooseAssistant}>
          <Avatar name={AI_NAMES[assistant.value]} ai /> {AI_NAMES[assistant.value]}
        </Button>
        <label class="row muted grow" title={isBuiltIn ? undefined : "A coding agent always works on a task"}>
          <input
            type="checkbox"
            checked={recorded}
            disabled={!isBuiltIn}
            onChange={() => (records.value = !recorded)}
          />
          Record as a task
        </label>
        <button type="submit" class="button small primary">
          <ArrowUp /> Send
        </button>
      </footer>
    </form>
  );
}

export default function Chat(): JSX.Element {
  const projectId = project.value?.project_id ?? "";
  const turns = conversationOf(projectId).value;
  const endpoint = useQuery("assistant.show", {}, { lazy: true, every: SETTINGS_POLL_MS }).data?.assistant;
  const unanswerable = assistant.value === "openmates" && endpoint === null;
  return (
    <Page title="Chat" fill>
      <Scroller label="Conversation" class="chat">
        {turns.length === 0 && (
          <Empty icon={MessagesSquare} title="What needs doing?">
            OpenMates plans, writes and tidies the board. Codex and Claude Code work on your code, and hand it in for
            review.
          </Empty>
        )}
        <ol class="column" aria-live="polite">
          {turns.map((turn) => (
            <Exchange key={turn} turn={turn} />
          ))}
        </ol>
      </Scroller>
      <div class="column prompt">
        {canWrite.value && <Prompt projectId={projectId} unanswerable={unanswerable} />}
        {unanswerable ? (
          <p class="muted">
            OpenMates needs a model first: <Command name="assistant.configure" input={{ url: null, model: null }} />
          </p>
        ) : (
          <p class="muted">What you give an assistant goes to its model, outside the encryption.</p>
        )}
      </div>
    </Page>
  );
}
