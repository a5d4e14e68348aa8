import { Paperclip } from "lucide-preact";
import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { bind, clearSent, draft } from "../data/drafts.ts";
import { act, call } from "../data/query.ts";
import { showError } from "../data/toasts.ts";
import { resumeAssistant } from "../runs/progress.tsx";
import { chosenFiles } from "../ui/chosen-files.tsx";
import { Submit, useSubmit } from "../ui/form.tsx";
import { useMentions } from "../ui/mentions.tsx";
import { IconButton } from "../ui/parts.tsx";

/** A comment on a task in which OpenMates waits for a person is the answer. */
async function resumeIfAsking(id: string): Promise<void> {
  const task = await call("tasks.show", { id, peek: true }).catch(showError);
  if (task?.status === "blocked") resumeAssistant(task);
}

export function Composer({ id }: { id: string }): JSX.Element {
  const typed = draft(`comment ${id}`);
  const chosen = chosenFiles(id);
  const chooser = useRef<HTMLInputElement>(null);
  const { files } = chosen;
  const mentions = useMentions(typed.value, (text) => {
    typed.value = text;
  });

  const [handlers, busy] = useSubmit(async () => {
    const message = typed.value?.trim() ? typed.value : undefined;
    if (!message && files.length === 0) return;
    const sent = await (files.length > 0 ? chosen.attach(id, message) : act("tasks.activity.add", { id, message }));
    if (!sent) return;
    clearSent(typed, message ?? "");
    void resumeIfAsking(id);
  });

  return (
    <form class="composer" {...handlers} {...chosen.handlers}>
      <textarea
        class="bare"
        aria-label="Comment"
        placeholder="Leave a comment, or drop a file…"
        {...bind(typed)}
        {...mentions.props}
      />
      {mentions.list}
      <footer>
        <input
          ref={chooser}
          type="file"
          multiple
          hidden
          onChange={(event) => {
            chosen.add(event.currentTarget.files);
            event.currentTarget.value = "";
          }}
        />
        <IconButton icon={Paperclip} label="Attach files" onClick={() => chooser.current?.click()} />
        <div class="row wrap grow">{chosen.buttons}</div>
        <Submit class="small primary" busy={busy} label="Comment" />
      </footer>
    </form>
  );
}
