import { Camera, Paperclip, X } from "lucide-preact";
import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { draft } from "../data/drafts.ts";
import { commentWithFiles } from "../data/files.ts";
import { showError } from "../data/toasts.ts";
import { isTouch } from "../phone/screen.ts";
import { Button, IconButton } from "./parts.tsx";

/** Browsers call every pasted picture "image.png", and a comment's files need names of their own. */
function withFreeName(file: File, others: File[]): File {
  let { name } = file;
  for (let copy = 2; others.some((other) => other.name === name); copy++) {
    name = file.name.replace(/(\.[^.]*)?$/, ` (${copy})$1`);
  }
  return name === file.name ? file : new File([file], name);
}

export interface ChosenFiles {
  files: File[];
  add(added: FileList | null | undefined): void;
  /** For the form that takes pasted and dropped files. */
  handlers: object;
  /** A button for each file, which takes it away. */
  buttons: JSX.Element[];
  /** Adds them to a task in a comment. If that fails it says why, and they stay chosen. */
  attach(task: string, message?: string): Promise<boolean>;
  /** Hands them to another form. */
  moveTo(name: string): void;
}

/** The files that wait to be sent with a form. */
export function chosenFiles(name: string): ChosenFiles {
  const chosen = draft<File[]>(`files ${name}`);
  const files = chosen.value ?? [];

  function remove(gone: File[]): void {
    const left = chosen.value?.filter((file) => !gone.includes(file));
    chosen.value = left?.length ? left : undefined;
  }

  function add(added: FileList | null | undefined): void {
    if (!added?.length) return;
    const all = [...(chosen.value ?? [])];
    for (const file of added) all.push(withFreeName(file, all));
    chosen.value = all;
  }

  const handlers = {
    onPaste(event: ClipboardEvent): void {
      add(event.clipboardData?.files);
      // Text that comes with a picture is pasted as well.
      if (event.clipboardData?.files.length && !event.clipboardData.getData("text/plain")) event.preventDefault();
    },
    onDragOver: (event: DragEvent): void => event.preventDefault(),
    onDrop(event: DragEvent): void {
      add(event.dataTransfer?.files);
      if (event.dataTransfer?.files.length) event.preventDefault();
    },
  };

  const buttons = files.map((file) => (
    <Button key={file} class="small" label={`Remove ${file.name}`} onClick={() => remove([file])}>
      <span class="clip">{file.name}</span> <X />
    </Button>
  ));

  async function attach(task: string, message?: string): Promise<boolean> {
    if (files.length > 0 && !(await commentWithFiles(task, message, files).catch(showError))) return false;
    remove(files);
    return true;
  }

  function moveTo(other: string): void {
    draft<File[]>(`files ${other}`).value = files;
    remove(files);
  }

  return { files, add, handlers, buttons, attach, moveTo };
}

function Chooser({ add, camera }: Pick<ChosenFiles, "add"> & { camera?: boolean }): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <input
        ref={input}
        type="file"
        hidden
        {...(camera ? { accept: "image/*", capture: "environment" } : { multiple: true })}
        onChange={({ currentTarget }) => {
          add(currentTarget.files);
          currentTarget.value = "";
        }}
      />
      <IconButton
        icon={camera ? Camera : Paperclip}
        label={camera ? "Take a photo" : "Attach files"}
        onClick={() => input.current?.click()}
      />
    </>
  );
}

/** Chooses files, and on a touch screen opens the camera. */
export function AttachButtons({ add }: Pick<ChosenFiles, "add">): JSX.Element {
  return (
    <>
      <Chooser add={add} />
      {isTouch.value && <Chooser add={add} camera />}
    </>
  );
}
