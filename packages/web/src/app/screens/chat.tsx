import { AI_NAMES } from "@openmates/protocol/vocabulary";
import { signal } from "@preact/signals";
import { ArrowUp, List, MessagesSquare, Trash2 } from "lucide-preact";
import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Assistant, ask, chooseRecording, underWay } from "../chat/conversation.tsx";
import { Exchange } from "../chat/exchange.tsx";
import { Conversations } from "../chat/list.tsx";
import { can, connectionState } from "../data/connection.ts";
import { bind, clearSent, draft } from "../data/drafts.ts";
import { canWrite, project } from "../data/projects.ts";
import { act, useQuery } from "../data/query.ts";
import { navigate, params, setParams, withParams } from "../data/route.ts";
import { showError } from "../data/toasts.ts";
import { ASSISTANTS } from "../tasks/pickers.tsx";
import { confirmLoss } from "../ui/dialog.tsx";
import { keyName } from "../ui/keys.ts";
import { Avatar } from "../ui/marks.tsx";
import { Command } from "../ui/message.tsx";
import { NeedsComputer } from "../ui/needs-computer.tsx";
import { Button, Empty, IconButton, Page, Problem, Scroller } from "../ui/parts.tsx";
import { pick } from "../ui/picker.tsx";

// The model and the conversations are kept outside the log, so no change to it announces them.
const POLL_MS = 2000;
const ANSWER_POLL_MS = 150;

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
    const id = params.value.get("id") ?? crypto.randomUUID();
    if (!params.value.has("id")) navigate(withParams({ id }));
    const connection = connectionState.value;
    await ask({ project: projectId, id, assistant: assistant.value, message: request }, recording).catch((error) => {
      // A request that was under way when the connection went is in the conversation.
      if (connectionState.value !== connection) return;
      typed.value = sent + (typed.value ?? "");
      showError(error);
    });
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

function Turns({ id }: { id: string }): JSX.Element {
  const [isAnswering, setAnswering] = useState(false);
  const every = isAnswering || underWay.value > 0 ? ANSWER_POLL_MS : POLL_MS;
  const { data, error } = useQuery("chats.show", { id }, { every });
  useLayoutEffect(
    () => setAnswering(!error && !!data?.turns.some(({ state }) => state === "answering")),
    [data, error],
  );
  // A new conversation has its address a moment before it is stored.
  const [isNew] = useState(underWay.value > 0);
  return (
    <ol class="column" aria-live="polite">
      {data?.turns.map((turn) => (
        <Exchange key={turn.number} id={id} turn={turn} />
      ))}
      {error && !(isNew && error.code === "NOT_FOUND") && (
        <li>
          <Problem error={{ message: error.message }} />
        </li>
      )}
    </ol>
  );
}

function Actions({ id }: { id: string }): JSX.Element {
  async function erase(): Promise<void> {
    const sure = await confirmLoss("Delete this conversation?", "Its tasks stay. An answer that is under way stops.");
    if (sure && (await act("chats.delete", { id }))) setParams({ id: undefined });
  }
  return (
    <>
      <a class="button small" href={withParams({ id: undefined })}>
        <List /> All chats
      </a>
      <IconButton icon={Trash2} label="Delete the conversation" onClick={erase} />
    </>
  );
}

export default function Chat(): JSX.Element {
  const projectId = project.value?.project_id ?? "";
  const id = params.value.get("id");
  const endpoint = useQuery("assistant.show", {}, { lazy: true, every: POLL_MS }).data?.assistant;
  const unanswerable = assistant.value === "openmates" && endpoint === null;
  if (!can("chats.send")) {
    return (
      <Page title="Chat">
        <NeedsComputer operation="chats.send" to="chat, since the conversations and the model's key are kept there" />
      </Page>
    );
  }
  return (
    <Page title="Chat" actions={id && <Actions id={id} />} fill>
      <Scroller label="Conversation" class="chat">
        {!id && (
          <Empty icon={MessagesSquare} title="What needs doing?">
            OpenMates plans, writes and tidies the board. Codex and Claude Code work on your code, and hand it in for
            review.
          </Empty>
        )}
        {id ? (
          <Turns key={id} id={id} />
        ) : (
          <div class="column">
            <Conversations every={POLL_MS} />
          </div>
        )}
      </Scroller>
      <div class="column prompt">
        {canWrite.value && <Prompt projectId={projectId} unanswerable={unanswerable} />}
        {unanswerable ? (
          <p class="muted">
            OpenMates needs a model first: <Command name="assistant.configure" input={{ url: null, model: null }} />
          </p>
        ) : (
          <p class="muted">
            What you give an assistant goes to its model, outside the encryption. Conversations are kept on this
            computer, for you alone.
          </p>
        )}
      </div>
    </Page>
  );
}
