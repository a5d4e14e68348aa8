import { Paperclip } from "lucide-preact";
import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { bind, clearSent, draft } from "../data/drafts.ts";
import { act } from "../data/query.ts";
import { chosenFiles } from "../ui/chosen-files.tsx";
import { Submit, useSubmit } from "../ui/form.tsx";
import { useMentions } from "../ui/mentions.tsx";
import { IconButton } from "../ui/parts.tsx";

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
    if (sent) clearSent(typed, message ?? "");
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
