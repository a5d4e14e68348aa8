import { Paperclip, X } from "lucide-preact";
import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { bind, clearSent, draft } from "../data/drafts.ts";
import { commentWithFiles } from "../data/files.ts";
import { act } from "../data/query.ts";
import { showError } from "../data/toasts.ts";
import { Submit, useSubmit } from "../ui/form.tsx";
import { Button, IconButton } from "../ui/parts.tsx";
import { useMentions } from "./mentions.tsx";

/** Browsers call every pasted picture "image.png", and a comment's files need names of their own. */
function withFreeName(file: File, others: File[]): File {
  let { name } = file;
  for (let copy = 2; others.some((other) => other.name === name); copy++) {
    name = file.name.replace(/(\.[^.]*)?$/, ` (${copy})$1`);
  }
  return name === file.name ? file : new File([file], name);
}

export function Composer({ id }: { id: string }): JSX.Element {
  const typed = draft(`comment ${id}`);
  const chosen = draft<File[]>(`files ${id}`);
  const chooser = useRef<HTMLInputElement>(null);
  const files = chosen.value ?? [];
  const mentions = useMentions(typed);

  function remove(gone: File[]): void {
    const left = chosen.value?.filter((file) => !gone.includes(file));
    chosen.value = left?.length ? left : undefined;
  }

  function add(event: Event, added: FileList | null | undefined): void {
    if (!added?.length) return;
    event.preventDefault();
    const all = [...files];
    for (const file of added) all.push(withFreeName(file, all));
    chosen.value = all;
  }

  const [handlers, busy] = useSubmit(async () => {
    const message = typed.value?.trim() ? typed.value : undefined;
    if (!message && files.length === 0) return;
    const sent = await (files.length > 0
      ? commentWithFiles(id, message, files).catch(showError)
      : act("tasks.activity.add", { id, message }));
    if (!sent) return;
    clearSent(typed, message ?? "");
    remove(files);
  });

  return (
    <form
      class="composer"
      {...handlers}
      onPaste={(event) => add(event, event.clipboardData?.files)}
      onDragOver={(event) => event.preventDefault()}
      onDrop={(event) => add(event, event.dataTransfer?.files)}
    >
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
            add(event, event.currentTarget.files);
            event.currentTarget.value = "";
          }}
        />
        <IconButton icon={Paperclip} label="Attach files" onClick={() => chooser.current?.click()} />
        <div class="row wrap grow">
          {files.map((file) => (
            <Button key={file} class="small" label={`Remove ${file.name}`} onClick={() => remove([file])}>
              <span class="clip">{file.name}</span> <X />
            </Button>
          ))}
        </div>
        <Submit class="small primary" busy={busy} label="Comment" />
      </footer>
    </form>
  );
}
