import { hasCode } from "@openmates/protocol/errors";
import { Pencil } from "lucide-preact";
import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { discard, draft } from "../data/drafts.ts";
import { canWrite } from "../data/projects.ts";
import { refresh } from "../data/revision.ts";
import { showError } from "../data/toasts.ts";
import { chosenFiles } from "./chosen-files.tsx";
import { Submit, useSubmit } from "./form.tsx";
import { useKeys } from "./keys.ts";
import { Markdown } from "./markdown.tsx";
import { useMentions } from "./mentions.tsx";
import { Button, Callout } from "./parts.tsx";

interface DocumentProps {
  id: string;
  text: string;
  /** Such as "description". */
  name: string;
  /** @param base - What the text was edited from, so that others' changes since then are merged in. */
  save(text: string, base: string): Promise<unknown>;
  /** The task that pasted and dropped files are attached to. */
  attachTo?: string;
  /** Whether an `@` in it reaches a member, so that names are offered. */
  mentions?: boolean;
}

interface Editing {
  typed: string;
  base: string;
  /** After Cancel the text waits here, until it is taken up again or discarded. */
  closed?: true;
}

const editingOf = ({ name, id }: DocumentProps) => draft<Editing>(`${name} ${id}`);

function Editor(props: DocumentProps & Editing): JSX.Element {
  const { id, name, text, typed, base, attachTo } = props;
  const chosen = chosenFiles(`${name} ${id}`);
  const editing = editingOf(props);
  const input = useRef<HTMLTextAreaElement>(null);
  const [preview, setPreview] = useState(false);
  /** The base that was refused. */
  const [clashed, setClashed] = useState<string>();
  const mentions = useMentions(typed, type);
  useLayoutEffect(() => input.current?.focus(), [preview]);

  const [handlers] = useSubmit(() => save(base));

  async function save(from: string): Promise<void> {
    try {
      await props.save(typed, from);
      setClashed(undefined);
      const isAttached = !attachTo || (await chosen.attach(attachTo));
      const latest = editing.value?.typed ?? typed;
      editing.value = latest === typed && isAttached ? undefined : { typed: latest, base: typed };
    } catch (error) {
      if (hasCode(error, "VERSION_CONFLICT")) setClashed(from);
      else showError(error as Error);
    }
    refresh();
  }

  function type(next: string): void {
    // Whoever types on after a clash is merging by hand with the text that is shown, so that is the new base.
    editing.value = { base: clashed === base ? text : base, typed: next };
  }

  function cancel(): void {
    editing.value = typed === base || typed === text ? undefined : { base, typed, closed: true };
  }

  return (
    <form class="stack" {...handlers} {...(attachTo ? chosen.handlers : {})}>
      {text !== base && clashed === undefined && (
        <Callout tone="note">The {name} has changed since you began. Saving merges your changes with those.</Callout>
      )}
      {clashed !== undefined && (
        <Callout tone="warn" action={{ label: "Replace it with mine", run: () => save(text) }}>
          <strong>Someone changed the same lines, so yours is not saved.</strong> Work what you want of theirs into
          yours, and save again. It now reads:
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
            onInput={({ currentTarget }) => type(currentTarget.value)}
            {...(props.mentions && mentions.props)}
          />
        )}
        {mentions.list}
        <footer>
          <Button class="small ghost" onClick={() => setPreview(!preview)}>
            {preview ? "Write" : "Preview"}
          </Button>
          <div class="row wrap grow">{chosen.buttons}</div>
          <Button class="small" onClick={cancel}>
            Cancel
          </Button>
          <Submit class="small primary" label="Save" />
        </footer>
      </div>
    </form>
  );
}

/** What stands in for a text while it is edited or has a draft, and the function that opens its editor. */
export function editorOf(props: DocumentProps): [editor: JSX.Element | undefined, begin: () => void] {
  const editing = editingOf(props);
  const begin = (): void => {
    const { typed = props.text, base = props.text } = editing.value ?? {};
    editing.value = { typed, base };
  };
  if (!editing.value?.closed) return [editing.value && <Editor {...props} {...editing.value} />, begin];
  const actions = (
    <>
      <Button class="small" onClick={begin}>
        Go on editing
      </Button>
      <Button class="small" onClick={() => discard(editing)}>
        Discard
      </Button>
    </>
  );
  const reminder = (
    <div class="stack">
      {props.text && <Markdown text={props.text} />}
      <Callout tone="note" actions={actions}>
        You have changes to the {props.name} that are not saved.
      </Callout>
    </div>
  );
  return [reminder, begin];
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
