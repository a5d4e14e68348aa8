import { hasCode } from "@openmates/protocol/errors";
import { Pencil } from "lucide-preact";
import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { draft } from "../data/drafts.ts";
import { canWrite } from "../data/projects.ts";
import { refresh } from "../data/revision.ts";
import { showError } from "../data/toasts.ts";
import { Submit, useSubmit } from "./form.tsx";
import { useKeys } from "./keys.ts";
import { Markdown } from "./markdown.tsx";
import { Button, Callout } from "./parts.tsx";

interface DocumentProps {
  id: string;
  text: string;
  /** Such as "description". */
  name: string;
  /** @param base - What the text was edited from, so that others' changes since then are merged in. */
  save(text: string, base: string): Promise<unknown>;
}

interface Editing {
  typed: string;
  base: string;
}

const editingOf = ({ name, id }: DocumentProps) => draft<Editing>(`${name} ${id}`);

function Editor(props: DocumentProps & Editing): JSX.Element {
  const { name, text, typed, base } = props;
  const editing = editingOf(props);
  const input = useRef<HTMLTextAreaElement>(null);
  const [preview, setPreview] = useState(false);
  const [clashed, setClashed] = useState(false);
  useLayoutEffect(() => input.current?.focus(), [preview]);

  const [handlers] = useSubmit(() => save(base));

  async function save(from: string): Promise<void> {
    try {
      await props.save(typed, from);
      const latest = editing.value?.typed ?? typed;
      editing.value = latest === typed ? undefined : { typed: latest, base: typed };
    } catch (error) {
      if (hasCode(error, "VERSION_CONFLICT")) setClashed(true);
      else showError(error as Error);
    }
    refresh();
  }

  return (
    <form class="stack" {...handlers}>
      {text !== base && !clashed && (
        <Callout tone="note">The {name} has changed since you began. Saving merges your changes with those.</Callout>
      )}
      {clashed && (
        <Callout tone="warn" action={{ label: "Replace it with mine", run: () => save(text) }}>
          <strong>Someone changed the same lines, so yours is not saved.</strong> It now reads:
          <pre>{text}</pre>
        </Callout>
      )}
      <div class="composer">
        {preview ? (
          <Markdown text={typed} />
        ) : (
          <textarea
            ref={input}
            class="bare tall"
            aria-label={`The ${name}, in Markdown`}
            value={typed}
            onInput={({ currentTarget }) => (editing.value = { base, typed: currentTarget.value })}
          />
        )}
        <footer>
          <Button class="small ghost" onClick={() => setPreview(!preview)}>
            {preview ? "Write" : "Preview"}
          </Button>
          <span class="grow" />
          <Button class="small" onClick={() => (editing.value = undefined)}>
            Cancel
          </Button>
          <Submit class="small primary" label="Save" />
        </footer>
      </div>
    </form>
  );
}

/** The editor of a text while it is open, and the function that opens it. */
export function editorOf(props: DocumentProps): [editor: JSX.Element | undefined, begin: () => void] {
  const editing = editingOf(props);
  const begin = (): void => {
    editing.value ??= { typed: props.text, base: props.text };
  };
  return [editing.value && <Editor {...props} {...editing.value} />, begin];
}

/** Shared Markdown that can be edited in place. */
export function Document(props: DocumentProps): JSX.Element {
  const { name, text } = props;
  const [editor, begin] = editorOf(props);
  useKeys({ e: () => canWrite.value && begin() });
  if (editor) return editor;
  return (
    <div class="stack document">
      {text && <Markdown text={text} />}
      {canWrite.value && (
        <Button class="small ghost" icon={Pencil} onClick={begin}>
          {text ? "Edit" : "Write"} the {name}
        </Button>
      )}
    </div>
  );
}
