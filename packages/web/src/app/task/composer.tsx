import type { JSX } from "preact";
import { bind, clearSent, draft } from "../data/drafts.ts";
import { call } from "../data/query.ts";
import { showError } from "../data/toasts.ts";
import { isTouch } from "../phone/screen.ts";
import { resumeAssistant } from "../runs/progress.tsx";
import { AttachButtons, chosenFiles } from "../ui/chosen-files.tsx";
import { Submit, useSubmit } from "../ui/form.tsx";
import { useMentions } from "../ui/mentions.tsx";

/** A comment on a task in which OpenMates waits for a person is the answer. */
async function resumeIfAsking(id: string): Promise<void> {
  const task = await call("tasks.show", { id, peek: true }).catch(showError);
  if (task?.status === "blocked") resumeAssistant(task);
}

/** @param props.post - Sends a comment that has no files, and says whether that worked. */
export function Composer({ id, post }: { id: string; post(message: string): Promise<boolean> }): JSX.Element {
  const typed = draft(`comment ${id}`);
  const chosen = chosenFiles(id);
  const { files } = chosen;
  const mentions = useMentions(typed.value, (text) => {
    typed.value = text;
  });

  const [handlers, busy] = useSubmit(async () => {
    const message = typed.value?.trim() ? typed.value : undefined;
    if (!message && files.length === 0) return;
    const sent = await (files.length > 0 ? chosen.attach(id, message) : post(message ?? ""));
    if (!sent) return;
    clearSent(typed, message ?? "");
    void resumeIfAsking(id);
  });

  return (
    <form class="composer" {...handlers} {...chosen.handlers}>
      <textarea
        class="bare"
        aria-label="Comment"
        placeholder={isTouch.value ? "Leave a comment…" : "Leave a comment, or drop a file…"}
        {...bind(typed)}
        {...mentions.props}
      />
      {mentions.list}
      <footer>
        <AttachButtons add={chosen.add} />
        <div class="row wrap grow">{chosen.buttons}</div>
        <Submit class="small primary" busy={busy} label="Comment" />
      </footer>
    </form>
  );
}
